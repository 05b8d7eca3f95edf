//! Settings from environment variables.

use std::io::Write;
use std::sync::Mutex;

/// Reads and parses the variable `name`. It gives `None` if the variable is unset or empty, or if
/// `parse` refuses it. A refusal also prints a warning on stderr, once, that says what is
/// `expected`.
pub(crate) fn setting<T>(
    name: &'static str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Option<T> {
    static REPORTED: Mutex<Vec<&str>> = Mutex::new(Vec::new());

    let value = std::env::var_os(name)?;
    let text = value.to_str().map(str::trim);
    let setting = text.and_then(parse);
    // A forked child may find the lock held for ever.
    if setting.is_none()
        && text != Some("")
        && let Ok(mut reported) = REPORTED.try_lock()
        && !reported.contains(&name)
    {
        reported.push(name);
        // Unlike `eprintln!`, this does not panic if stderr is closed.
        let stderr = &mut std::io::stderr();
        _ = writeln!(stderr, "nearfork: {name}={value:?} is not {expected}; using the default");
    }
    setting
}
