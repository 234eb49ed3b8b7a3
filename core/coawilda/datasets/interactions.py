"""What the columns of a log mean: who acted, and whether a row is a liking, a dislike or a return."""

import json
from collections.abc import Iterator

from coawilda.data.event_types import IMPRESSION, WEIGHTS, Family, meaning_of, undone_by
from coawilda.data.messages import listed, shown
from coawilda.datasets.columns import DESCRIPTIONS, Fields, snake_case
from coawilda.datasets.database import literal
from coawilda.datasets.items import ItemRows
from coawilda.datasets.rows import Rows
from coawilda.datasets.table import Table
from coawilda.errors import InputError
from coawilda.events import Interaction

INTERACTIONS_AT_ONCE = 32_768

_TIME = r"^\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}(\D|$)|^1\d{9}(\d{3}|\.\d+)?$"
_MANY_IDS = r"^\[|^\pL*\d+(-[01])?( \pL*\d+(-[01])?)+$"  # such as MIND's `N12-1 N34-0`


class InteractionRows(Rows):
    """Gives the interactions in time order."""

    kind, ids = "interactions", ("user", "item")

    def _interpret(self, table: Table, fields: Fields, values: dict[str, str]) -> None:
        if "item" in fields and table.share(name := fields["item"][0], _MANY_IDS) > 0.5:
            raise InputError(f"column {shown(name)} holds lists or labelled ids; write one plain item id in each row")
        unused = [name for name in table.columns if [name] not in fields.values()][:100]
        for name in () if "time" in fields or "time" in self._chosen else unused:
            if table.share(name, _TIME) > 0.5:  # the file's order would be a silent guess
                choices = f"--time-column {shown(name)}, or keep the file's order with --time-column none"
                raise InputError(f"column {shown(name)} seems to hold times; use it with {choices}")
        if "price" in fields and "." in fields.get("value", [""])[0]:
            del fields["value"], values["value"]  # it is the whole order's
        context = [name for name in table.columns if name.startswith("context.")]
        if "context" not in self._chosen and all(name.count(".") == 1 for name in context):
            fields["context"] = context  # as the API takes it; Segment's is nested, and holds addresses
        if pairs := [f"'{snake_case(n.removeprefix('context.'))}', {table[n]}" for n in fields.get("context", ())]:
            values["context"] = f"json_merge_patch('{{}}', json_object({', '.join(pairs)}))::VARCHAR"
        if "session" in fields:  # session 7 is not user 7
            session = rf"regexp_replace({values.pop('session')}, '^(\d+)$', 'session:\1')"
            values["user"] = f"coalesce(present({values['user']}), {session})"
        for field in fields.keys() & {"event_id", "value"}:  # these belong to a whole order, not to each of its lines
            later = f"{values[field]} || '#' || _line_number" if field == "event_id" else "NULL"
            values[field] = f"if(_line_number > 1, {later}, {values[field]})"
        default = literal(self._options.get("default_type", "purchase" if "quantity" in fields else "view"))
        passed_over = f"CASE WHEN is_false({values.get('clicked', 'NULL')}) THEN '{IMPRESSION}' END"
        values["type"] = f"coalesce({passed_over}, trimmed({values.get('type', 'NULL')}), {default})"
        values |= {"item": values.get("item", "NULL::VARCHAR"), "needs_time": str("time" in fields)}

    def sort(self, catalogue: ItemRows) -> None:
        run = self._database.run
        if catalogue.count:
            run(f"UPDATE {self.table} SET item = product FROM {catalogue.aliases} WHERE item = alias")
        self._skip("user IS NULL", "no user id")
        self._skip("coalesce(item, item_ids) IS NULL" if "item_ids" in self.fields else "item IS NULL", "no item id")
        self._skip("needs_time AND time IS NULL" if "time" in self.fields else "false", "no time")
        for field in sorted(self.fields & {"rating", "quantity"}):
            self._skip(f"{field} NOTNULL AND to_number({field}) IS NULL", f"an unreadable {field}")
        self._check()
        self._sorted = self._database.store(
            f"SELECT * EXCLUDE position FROM ({self._events()}) ORDER BY seconds NULLS LAST, position"
        )
        types = run(f"SELECT name, count(*), sum(value) FROM {self._sorted} GROUP BY name ORDER BY 2 DESC, 1")
        self.count = sum(count for _, count, _ in types)
        self.say(types, f"types: {listed(name for name, _, _ in types)}")
        self.say("quantity" in self.fields, "quantities: each row counts once, and one below 0 is a return")
        sums = [f"{shown(name)} {total:,.2f}" for name, _, total in types[:30] if total is not None]
        self.say(sums, f"values{'' if 'value' in self.fields else ' (price times quantity)'}: {', '.join(sums)}")
        if catalogue.count:
            self._point_out(f"item NOT IN (SELECT item FROM {catalogue.usable})", "an item that is not listed", "item")
        elif self.fields & DESCRIPTIONS.keys():
            self._describe(catalogue)

    def _events(self) -> str:
        """SQL for the fields of each `Interaction`. Only a purchase, or its undoing, is worth its price."""
        names = [name for (name,) in self._database.run(f"SELECT DISTINCT type FROM {self.usable}")]
        sold = literal([name for name in names if meaning_of(name) == "purchase"])
        undone = literal([name for name in names if undone_by(name) == Family.PURCHASE])
        against = literal([name for name in names if undone_by(name) or WEIGHTS.get(meaning_of(name), 1) <= 0])
        returned = f"(to_number(quantity) < 0 AND type NOT IN {against})"
        paid = "round(to_number(price) * coalesce(to_number(quantity), 1), 6)"
        worth = f"CASE WHEN {returned} OR type IN {undone} THEN -abs({paid}) WHEN type IN {sold} THEN {paid} END"
        return rf"""SELECT user, item, seconds, if({returned}, 'return', lower(nfc_normalize(type))) AS name, event_id,
            recommendation_id, NULL AS item_ids, {self._rating()} AS rating,
            coalesce(to_number(value), {worth}) AS value, context, position FROM {self.usable} WHERE item NOTNULL
            -- A list that was shown comes just before what was chosen from it.
            UNION ALL SELECT user, '', seconds, '{IMPRESSION}', event_id || if(item NOTNULL, '#0', ''),
            recommendation_id, to_json(to_list(item_ids, '\|')), NULL, NULL, context, position - 1
            FROM {self.usable} WHERE item_ids NOTNULL"""

    def _rating(self) -> str:
        """SQL for the ratings, mapped onto 1 to 5 from the smallest usual scale that holds them."""
        least, most = self._database.row(f"SELECT min(to_number(rating)), max(to_number(rating)) FROM {self.usable}")
        if most is None:
            return "NULL::DOUBLE"
        top = next((top for top in (1, 5, 10, 100) if max(most, -least) <= top), 0)
        usual = (-top, top) if least < -1 or (least < 0 and top == 1) else (int(top in (5, 10)), top)
        low, high = self._options.get("rating_scale", (0, 0) if least == most == 1 else usual)
        if low >= high or most > high:
            choices = "give theirs with --rating-scale LOW HIGH, or count each as liking with --ratings-as-likes"
            raise InputError(f"ratings from {least:g} to {most:g} leave their scale in doubt; {choices}")
        self.say(True, f"ratings: on a scale of {low:g} to {high:g}, where a low one is a dislike")
        unrated = f"to_number(rating) <= 0 AND to_number(rating) < {low}"
        self._point_out(unrated, "a rating below the scale, as unrated", "rating")
        return f"if(NOT ({unrated}), round(1 + 4 * greatest(to_number(rating) - ({low}), 0) / {high - low}, 4), NULL)"

    def _describe(self, catalogue: ItemRows) -> None:
        """Gives each item its most frequent description: a shop's rows also say `damaged` or `check`."""
        source = self._database.store(
            f"""FROM (SELECT item, title, text, categories, count(*) AS uses, min(position) AS first
                FROM {self.usable} WHERE item NOTNULL GROUP BY ALL)
            QUALIFY row_number() OVER (PARTITION BY item ORDER BY coalesce(title, text) IS NULL, uses DESC, first) = 1
            ORDER BY md5(item)"""  # the order of first use would tell a model which items come next
        )
        catalogue.add("", Table(self._database, "", source, {name: name for name in ("item", *DESCRIPTIONS)}))
        catalogue.sort()
        catalogue.notes, catalogue.fields = [], set()  # no file of items was read
        self.say(True, "the same rows describe the items, which are placed first")

    def __iter__(self) -> Iterator[Interaction]:
        for *plain, lists, ratings, values, contexts in self._database.columns(self._sorted, INTERACTIONS_AT_ONCE):
            item_ids = [tuple(json.loads(ids)) if ids else () for ids in lists]
            contexts = [context and (json.loads(context) or None) for context in contexts]
            yield from map(Interaction, *plain, item_ids, ratings, values, contexts, strict=True)
