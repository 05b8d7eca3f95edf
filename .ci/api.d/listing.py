"""The public items of rayon and rayon_core, read from rustdoc's JSON."""


def variant(value):
    """The name and the contents of one of rustdoc's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


class Listing:
    def __init__(self, crates):
        self.crates = crates
        self.defined = {
            tuple(entry["path"]): (crate, crate["index"][id])
            for crate in crates.values()
            for id, entry in crate["paths"].items()
            if entry["crate_id"] == 0 and id in crate["index"] and entry["kind"] != "module"
        }
        # Each public path, with the crate that defines its item and that item.
        self.items = {}
        for name in ["rayon", "rayon_core"]:
            self.walk(name, crates[name], crates[name]["index"][str(crates[name]["root"])])
        self.public_paths = {}
        for path, (crate, item) in self.items.items():
            if item and "::prelude" not in path:
                self.public_paths.setdefault(origin(crate, item["id"]), path)

    def walk(self, path, crate, item):
        self.items[path] = crate, item
        for id in item["inner"]["module"]["items"] if item and "module" in item["inner"] else []:
            child = crate["index"][str(id)]
            if use := child["inner"].get("use"):
                assert not use["is_glob"], f"{path} has a glob import, which hides what it offers"
                self.walk(f"{path}::{use['name']}", *self.defined.get(origin(crate, use["id"]), (None, None)))
            else:
                self.walk(f"{path}::{child['name']}", crate, child)

    def own_items(self):
        """Each item that rayon defines, once."""
        return [(path, *self.items[path]) for path in self.public_paths.values()]

    def facts(self):
        """A line for each path, member and attribute."""
        facts = set(self.items)
        for path, crate, item in self.own_items():
            named = [(f"{path}::{it['name']}", it) for it in members(crate, item)]
            for name, it in [(path, item), *named]:
                facts.add(name)
                if it["deprecation"]:
                    facts.add(f"#[deprecated] {name}")
                for attribute in it["attrs"]:
                    if variant(attribute)[0] in ["must_use", "non_exhaustive"]:
                        facts.add(f"#[{variant(attribute)[0]}] {name}")
                if it["inner"].get("function", {}).get("header", {}).get("is_const"):
                    facts.add(f"const {name}")
            if item["inner"].get("trait", {}).get("is_dyn_compatible"):
                facts.add(f"dyn {path}")
        return facts


def origin(crate, id):
    """The path at which an item is defined, which is the same in every crate's JSON."""
    return tuple(crate["paths"][str(id)]["path"])


def look_up(crate, ids):
    return [crate["index"][str(id)] for id in ids if str(id) in crate["index"]]


def impls(crate, item):
    """The impls of a trait, or for a type, without those that std has for every type."""
    inner = variant(item["inner"])[1]
    found = look_up(crate, inner.get("impls", []) + inner.get("implementations", []))
    return [it["inner"]["impl"] for it in found if not it["inner"]["impl"]["blanket_impl"]]


def members(crate, item):
    """The items of a trait, or the variants and inherent items of a type."""
    kind, inner = variant(item["inner"])
    if kind == "trait":
        return look_up(crate, inner["items"])
    inherent = [id for it in impls(crate, item) if not it["trait"] for id in it["items"]]
    return look_up(crate, inner.get("variants", []) + inherent)
