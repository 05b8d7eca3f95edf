//! Finding the column that an option means.

use super::Result;

/// The index of the column that an `option` names or numbers. Case matters only if it must.
pub fn find_column(names: &[String], option: &str, wanted: &str) -> Result<usize> {
    let matching = |spell: fn(&str) -> String| {
        Vec::from_iter((0..names.len()).filter(|&index| spell(&names[index]) == spell(wanted)))
    };
    let exact = matching(str::to_owned);
    let named = if exact.is_empty() { matching(str::to_lowercase) } else { exact };
    let cause = match (named.as_slice(), wanted.parse()) {
        (&[index], _) => return Ok(index),
        ([], Ok(index)) if index < names.len() => return Ok(index),
        ([], _) => {
            let first = &names[..names.len().min(20)];
            format!("there is no such column among the {} that start {first:?}", names.len())
        }
        _ => format!("columns {named:?} all have this name; give one of these indices"),
    };
    Err(format!("{option} {wanted}: {cause}").into())
}
