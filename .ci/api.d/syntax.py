"""Turns the types and generics of rustdoc's JSON back into Rust."""

import re
from itertools import product

from listing import origin, variant

INTEGERS = [sign + width for sign in "iu" for width in ["8", "16", "32", "size", "64", "128"]]

# No program can name these traits, so a probe is made for each kind of type that has one.
SEALED = {
    "RangeInteger": INTEGERS,
    "IndexedRangeInteger": INTEGERS,
    "Pattern": ["char", "fn(char) -> bool", "&'static [char]", "[char; 2]", "&'static [char; 2]"],
    "ThreadSpawn": [],
    "Try": ["Option<{}>", "Result<{}, String>", "std::ops::ControlFlow<String, {}>"],
}


class Syntax:
    def __init__(self, listing, crate, replaced):
        self.listing, self.crate = listing, crate
        # What to write for `Self`, and for each parameter that has been given a type.
        self.replaced = replaced

    def replacing(self, more):
        return Syntax(self.listing, self.crate, self.replaced | more)

    def path(self, path, constraints=()):
        home = origin(self.crate, path["id"])
        if home[0] in ["core", "alloc", "std"]:
            name = f"std::{home[1]}::{home[-1]}"
        else:
            name = (
                "rayon::iter::Either"
                if home[0] == "either"
                else self.listing.public_paths.get(home, home[-1])
            )
        kind, inner = variant(path["args"] or {"angle_bracketed": {"args": [], "constraints": []}})
        if kind == "parenthesized":
            return f"{name}({', '.join(map(self.type, inner['inputs']))}) -> ({self.type(inner['output'])})"
        arguments = [self.argument(*variant(it)) for it in inner["args"]]
        arguments += [it["name"] + self.binding(*variant(it["binding"])) for it in inner["constraints"]]
        return f"{name}<{', '.join([*arguments, *constraints])}>"

    def binding(self, kind, inner):
        return (
            f" = {self.type(inner['type'])}"
            if kind == "equality"
            else f": {' + '.join(map(self.bound, inner))}"
        )

    def argument(self, kind, inner):
        return self.type(inner) if kind == "type" else inner["expr"] if kind == "const" else inner

    def type(self, type):
        match variant(type or {"tuple": []}):
            case "generic", name:
                return self.replaced.get(name, name)
            case "primitive", name:
                return name
            case "resolved_path", path if path["path"].endswith("CustomSpawn"):
                return "impl Sized"
            case "resolved_path", path:
                return self.path(path)
            case "tuple", types:
                return f"({''.join(self.type(it) + ',' for it in types)})"
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", it:
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "borrowed_ref", it:
                return f"&{it['lifetime'] or ''} {'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case "dyn_trait", it:
                traits = [self.path(each["trait"]) for each in it["traits"]]
                return f"(dyn {' + '.join(traits + [it['lifetime']] * bool(it['lifetime']))})"
            case "qualified_path", it if it["name"] == "Output":
                # Of the types that stand for `Try`, each that was given no output has `()`.
                name = it["self_type"]["generic"]
                return (
                    "()" if name in set(self.replaced) - {"Self"} else f"{self.type(it['self_type'])}::Output"
                )
            case "qualified_path", it if it["trait"] and it["trait"]["path"]:
                return f"<{self.type(it['self_type'])} as {self.path(it['trait'])}>::{it['name']}"
            case "qualified_path", it:
                return f"{self.type(it['self_type'])}::{it['name']}"
        raise NotImplementedError(type)

    def bound(self, bound):
        kind, it = variant(bound)
        if kind == "outlives":
            return it
        return binder(it["generic_params"]) + "?" * (it["modifier"] == "maybe") + self.path(it["trait"])

    def sealed(self, bound):
        """The types that may stand for one with this bound, or None if it can be written."""
        trait = bound.get("trait_bound", {}).get("trait")
        if trait and (samples := SEALED.get(trait["path"].split("::")[-1])) is not None:
            constraints = trait["args"]["angle_bracketed"]["constraints"] if trait["args"] else []
            outputs = [it["binding"]["equality"]["type"] for it in constraints if "equality" in it["binding"]]
            return [sample.format(self.type(outputs[0]) if outputs else "()") for sample in samples]

    def instances(self, *generics):
        """Yields this syntax once for each way to give types to the parameters with sealed bounds."""
        choices = {}
        for _, type, bounds in (clause for it in generics for clause in clauses(it)):
            for samples in map(self.sealed, bounds):
                if samples is not None:
                    choices[type.get("generic", "Self::Item")] = samples
        for choice in product(*choices.values()):
            yield self.replacing(dict(zip(choices, choice)))

    def parameters(self, *generics):
        """The parameters as they are declared, and as they are passed."""
        kept = [it for each in generics for it in each["params"] if it["name"] not in self.replaced]
        kept.sort(key=lambda it: "lifetime" not in it["kind"])
        declared = [f"const {it['name']}: usize" if "const" in it["kind"] else it["name"] for it in kept]
        return "".join(f"{it}, " for it in declared), "".join(f"{it['name']}, " for it in kept)

    def where(self, *generics):
        written = []
        for lifetimes, type, bounds in (clause for it in generics for clause in clauses(it)):
            bounds = [self.bound(it) for it in bounds if self.sealed(it) is None]
            written.append(f"{binder(lifetimes)}{self.type(type)}: {' + '.join(bounds)}, ")
        if item := self.replaced.get("Self::Item"):
            written.append(f"{self.replaced['Self']}: rayon::iter::ParallelIterator<Item = {item}>, ")
        return "".join(written)

    def signature(self, function, is_method=False):
        """What stands between a function's generics and its `where`."""
        arguments = [f"a{i}: {self.type(type)}" for i, (_, type) in enumerate(function["sig"]["inputs"])]
        output = self.type(function["sig"]["output"])
        if borrows_self(function) and not is_method:
            # Only a method lends the lifetime of `self` to its result unasked.
            arguments[0], output = (re.sub(r"&(?= )", "&'this", it, count=1) for it in [arguments[0], output])
            output = output.replace("'_", "'this")
        elif is_method:
            arguments[0] = arguments[0].replace("a0", "self", 1)
        return f"({', '.join(arguments)}) -> {output}"


def borrows_self(function):
    return any(name == "self" and "borrowed_ref" in type for name, type in function["sig"]["inputs"])


def binder(lifetimes):
    return f"for<{', '.join(it['name'] for it in lifetimes)}> " if lifetimes else ""


def clauses(generics):
    """Every bound, wherever it was written: the lifetimes of its `for`, the type, and its bounds."""
    for it in generics["params"]:
        kind, inner = variant(it["kind"])
        bounds = inner.get("bounds") or [{"outlives": name} for name in inner.get("outlives", [])]
        if bounds:
            yield [], {"generic": it["name"]}, bounds
    for kind, it in map(variant, generics["where_predicates"]):
        if kind == "bound_predicate":
            yield it["generic_params"], it["type"], it["bounds"]
        else:
            yield [], {"generic": it["lifetime"]}, [{"outlives": name} for name in it["outlives"]]
