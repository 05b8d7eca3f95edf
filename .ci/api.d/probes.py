"""Writes a line of Rust for each thing that a program may rely on in rayon's types."""

import re

from listing import impls, look_up, origin, variant
from syntax import Syntax, borrows_self

NO_GENERICS = {"params": [], "where_predicates": []}
UNSTABLE = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def probes(listing):
    """Yields what each probe is about, and its line."""
    for path, crate, item in listing.own_items():
        syntax, (kind, inner) = Syntax(listing, crate, {}), variant(item["inner"])
        found = [it for impl in impls(crate, item) for it in of_impl(syntax, impl, inner)]
        if kind == "function":
            found += calls(syntax, path, lambda _: path, inner)
        elif kind == "trait":
            found += of_trait(syntax, path, inner)
        elif kind in ["struct", "enum"]:
            found += of_type(syntax, path, inner["generics"])
        for subject, code in found:
            yield re.sub(r"<>|std::\w+::", "", subject), f"const _: () = {{ {code} }};"


def calls(syntax, subject, callee, function, outer=NO_GENERICS, extra=("", "")):
    """A function with rayon's signature passes its arguments on, naming every type parameter."""
    generics = function["generics"]
    for syntax in syntax.instances(outer, generics):
        types = [
            syntax.type({"generic": it["name"]}) for it in generics["params"] if "lifetime" not in it["kind"]
        ]
        arguments = ", ".join(f"a{i}" for i in range(len(function["sig"]["inputs"])))
        signature = syntax.signature(function)
        yield (
            f"call {subject}",
            (
                f"fn probe<'this, {syntax.parameters(outer, generics)[0]}{extra[0]}>{signature} "
                f"where {syntax.where(outer, generics)}{extra[1]} {{ {callee(syntax)}::<{', '.join(types)}>({arguments}) }}"
            ),
        )


def of_impl(syntax, impl, subject):
    members, generics = look_up(syntax.crate, impl["items"]), impl["generics"]
    if impl["is_negative"] or impl["trait"] and impl["trait"]["path"].split("::")[-1] in UNSTABLE:
        return
    # For an auto trait, rustdoc leaves out the bounds of the type itself.
    implied = subject["generics"] if impl["is_synthetic"] else NO_GENERICS
    for syntax in syntax.instances(generics, implied):
        type = syntax.type(impl["for"])
        syntax = syntax.replacing({"Self": type})
        if not impl["trait"]:
            for it in members:
                callee = lambda _: f"<{type}>::{it['name']}"
                yield from calls(syntax, f"{type}::{it['name']}", callee, it["inner"]["function"], generics)
            continue
        types = [
            (it["name"], it["inner"]["assoc_type"]["type"]) for it in members if "assoc_type" in it["inner"]
        ]
        trait = syntax.path(impl["trait"], [f"{name} = {syntax.type(type)}" for name, type in types])
        (declared, passed), where = syntax.parameters(generics), syntax.where(generics, implied)
        # The impl takes these from its `Self`, which the probe's trait cannot do.
        lifetimes = " + ".join(it["name"] for it in generics["params"] if "lifetime" in it["kind"])
        where += "".join(
            f"{syntax.type({'generic': it['name']})}: {lifetimes}, "
            for it in generics["params"]
            if "type" in it["kind"]
        )
        yield (
            f"impl {syntax.path(impl['trait'])} for {type}",
            (
                f"trait Probe<{declared}>: {trait} where {where} {{}} impl<{declared}> Probe<{passed}> for {type} where {where} {{}}"
            ),
        )


def of_type(syntax, path, generics):
    """The type needs no more bounds than rayon's, and is covariant wherever rayon's is."""
    names = [it["name"] for it in generics["params"]]

    def written(syntax):
        return f"{path}<{', '.join(syntax.type({'generic': name}) for name in names)}>"

    for syntax in syntax.instances(generics):
        yield (
            f"type {path}",
            f"fn probe<{syntax.parameters(generics)[0]}>(_: {written(syntax)}) where {syntax.where(generics)} {{}}",
        )
        for name in set(names) - set(syntax.replaced):
            borrower = "{}" if name.startswith("'") else "rayon::slice::Iter<{}, u8>"
            long, short = (syntax.replacing({name: borrower.format(it)}) for it in ["'static", "'short"])
            where = "" if name.startswith("'") else long.where(generics) + short.where(generics)
            yield (
                f"variance of {name} in {path}",
                (
                    f"fn probe<'short, {long.parameters(generics)[0]}>(it: {written(long)}) -> {written(short)} where {where} {{ it }}"
                ),
            )


def of_trait(syntax, path, trait):
    """Generic code can call each method and use each bound, and another crate can implement the trait."""
    generics, user = trait["generics"], syntax.replacing({"Self": "Any"})
    (declared, passed), where = user.parameters(generics), user.where(generics)
    name = f"{path}<{passed}>"
    yield f"implement {path}", f"struct Own<Any>(Any); {implementation(syntax, path, trait)}"

    def implies(type, bounds):
        bounds = " + ".join(map(user.bound, bounds))
        needs = f"<{declared}Any: {name}>"
        return f"trait Probe{needs} where {where}{type}: {bounds} {{}} impl{needs} Probe<{passed}Any> for () where {where} {{}}"

    yield f"supertraits of {path}", implies("Any", trait["bounds"])
    for member in look_up(syntax.crate, trait["items"]):
        subject, (kind, inner) = f"{path}::{member['name']}", variant(member["inner"])
        if kind == "assoc_type":
            yield f"bounds of {subject}", implies(f"<Any as {name}>::{member['name']}", inner["bounds"])
            continue
        extra = "Any", f"Any: {name}" + " + ?Sized" * borrows_self(inner)
        yield from calls(
            user, subject, lambda _: f"<Any as {name}>::{member['name']}", inner, generics, extra
        )
        sealed = [it.replaced for it in syntax.instances(inner["generics"])] != [{}]
        if inner["has_body"] and not sealed:
            yield (
                f"override {subject}",
                f"struct Own<Any>(Any); {implementation(syntax, path, trait, member)}",
            )


def implementation(syntax, path, trait, provided=None):
    """Implements the trait and its supertraits for a wrapper: what is required, and one provided method."""
    declared, own = syntax.parameters(trait["generics"])
    name, items, supertraits = f"{path}<{own}>", [], []
    for member in look_up(syntax.crate, trait["items"]):
        kind, inner = variant(member["inner"])
        if kind == "assoc_type":
            items.append(f"type {member['name']} = <Any as {name}>::{member['name']};")
        elif not inner["has_body"] or member is provided:
            signature = syntax.signature(inner, is_method=inner["sig"]["inputs"][0][0] == "self")
            parameters, where = syntax.parameters(inner["generics"])[0], syntax.where(inner["generics"])
            items.append(f"fn {member['name']}<{parameters}>{signature} where {where} {{ loop {{}} }}")
    for bound in trait["bounds"]:
        if parent := syntax.listing.public_paths.get(
            origin(syntax.crate, bound["trait_bound"]["trait"]["id"])
        ):
            supertraits.append(
                implementation(syntax, parent, syntax.listing.items[parent][1]["inner"]["trait"])
            )
    where = syntax.where(trait["generics"])
    return f"impl<{declared}Any: {name}> {name} for Own<Any> where {where} {{ {' '.join(items)} }} {' '.join(supertraits)}"
