"""The filter language, evaluated in the plainest way, and strategies that make items and filters."""

import operator

from hypothesis import strategies as st

ORDER = {"$lt": operator.lt, "$lte": operator.le, "$gt": operator.gt, "$gte": operator.ge}


def passes(query, item, now=0.0):
    values = {}
    if item is not None:
        values = {**(item.attributes or {}), "categories": item.categories}
        values["age_hours"] = 0 if item.timestamp is None else max(now - item.timestamp, 0) / 3600
    return _matches(query, values)


def _matches(query, values):
    def clause(key, operand):
        if key in ("$and", "$or"):
            return (all if key == "$and" else any)(_matches(part, values) for part in operand)
        return not _matches(operand, values) if key == "$not" else _satisfies(values.get(key), operand)

    return all(clause(key, operand) for key, operand in query.items())


def _satisfies(value, operators):
    def holds(wanted):
        members = value if isinstance(value, tuple) else [value]
        return any(member == wanted and isinstance(member, bool) == isinstance(wanted, bool) for member in members)

    tests = {
        "$eq": holds,
        "$ne": lambda operand: not holds(operand),
        "$in": lambda operand: any(map(holds, operand)),
        "$nin": lambda operand: not any(map(holds, operand)),
        "$all": lambda operand: bool(operand) and all(map(holds, operand)),
        "$exists": lambda operand: (value is not None) == operand,
        "$not": lambda operand: not _satisfies(value, operand),
    }
    return all(
        type(value) in (int, float) and ORDER[name](value, operand) if name in ORDER else tests[name](operand)
        for name, operand in (operators if isinstance(operators, dict) else {"$eq": operators}).items()
    )


LONG = [2**53, 2**53 + 1, 2**53 + 2, float(2**53), -(2**53) - 1, -(2**63), 2**64 - 1, 2**64 - 2, float(2**64), 1e308]
numbers = st.sampled_from([0, -0.0, 1, 1.0, 2, 2.5, -3]) | st.sampled_from(LONG)
strings = st.sampled_from(["", "1", "FR", "DE"])
scalars = numbers | strings | st.booleans()
string_lists = st.lists(strings, max_size=3).map(tuple)
attributes = st.none() | st.dictionaries(st.sampled_from("ab"), scalars | string_lists)


def _operators(values):
    plain = st.one_of(
        st.dictionaries(st.sampled_from(["$eq", "$ne"]), values, min_size=1, max_size=1),
        st.dictionaries(st.sampled_from(list(ORDER)), numbers, min_size=1, max_size=2),
        st.dictionaries(st.sampled_from(["$in", "$nin", "$all"]), st.lists(values, max_size=3), min_size=1, max_size=1),
        st.fixed_dictionaries({"$exists": st.booleans()}),
    )
    return values | plain | st.fixed_dictionaries({"$not": plain})


filters = st.recursive(
    st.dictionaries(st.sampled_from(["a", "b", "age_hours"]), _operators(scalars), min_size=1, max_size=2)
    | st.fixed_dictionaries({"categories": _operators(strings)}),
    lambda inner: (
        st.fixed_dictionaries({"$not": inner})
        | st.dictionaries(st.sampled_from(["$and", "$or"]), st.lists(inner, max_size=3), max_size=2)
    ),
    max_leaves=4,
)
