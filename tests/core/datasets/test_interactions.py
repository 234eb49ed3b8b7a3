import json

import duckdb
import pytest

from coawilda.datasets.reader import read_stream
from coawilda.errors import InputError
from coawilda.events import Interaction


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


def log(stream):
    return [event for event in stream if isinstance(event, Interaction)]


@pytest.fixture
def rated(read):
    return lambda values, **options: read("user,item,rating\n" + "".join(f"u,a,{v}\n" for v in values), **options)


@pytest.mark.parametrize(
    ("written", "scale", "expected"),
    [
        ([0.5, 1, 4.5, ""], "1 to 5", [1, 1, 4.5, None]),
        ([0, 3], "1 to 5", [None, 3]),
        ([-1, 1, 10], "1 to 10", [None, 1, 5]),
        ([0, 1], "0 to 1", [1, 5]),
        ([-1, 1], "-1 to 1", [1, 5]),
        ([0, 50, 90], "0 to 100", [1, 3, 4.6]),
        ([-9.5, 0], "-10 to 10", [1.1, 3]),
    ],
)
def test_ratings_are_put_on_one_scale(rated, written, scale, expected):
    stream = rated(written)
    assert [event.rating for event in stream] == expected
    assert f"scale of {scale}" in stream.describe()


@pytest.mark.parametrize("written", [[1, 1], [3, 250]])
def test_ratings_in_doubt_name_the_flags(rated, written):
    with pytest.raises(InputError, match=r"--rating-scale.*--ratings-as-likes"):
        rated(written)
    assert [event.rating for event in rated(written, ratings_as_likes=True)] == [None, None]


def test_a_given_scale_and_another_recommenders(rated):
    stream = rated([1, 4], rating_scale=(1, 10))
    assert [event.rating for event in stream.with_rating_scale((1, 10))] == [1, 4]
    with pytest.raises(InputError, match="from 1 to 11"):
        rated([1, 11], rating_scale=(1, 10))


def test_quantities_and_prices(read):
    stream = read("CustomerID;StockCode;Quantity;UnitPrice\nu;a;3;1,10\nu;a;-1;1,10\nu;b;some;1\n")
    assert list(stream) == [
        Interaction("u", "a", type="purchase", value=3.3),
        Interaction("u", "a", type="return", value=-1.1),
    ]
    for line in ("one below 0 is a return", "'purchase' 3.30", "1 row with an unreadable quantity"):
        assert line in stream.describe()


def test_only_a_purchase_is_worth_its_price(read):
    stream = read("user,item,event,qty,price\nu,a,view,,5\nu,a,remove_from_cart,-1,5\nu,a,Refund,2,5\nu,a,order,,5\n")
    expected = [("view", None), ("remove_from_cart", None), ("refund", -10), ("order", 5)]
    assert [(event.type, event.value) for event in stream] == expected


def test_a_session_stands_in_for_a_missing_user(read):
    stream = read("session_id;user_id;item_id\n7;NA;a\n8;7;b\nf3c;;c\n")
    assert [event.user_id for event in stream] == ["session:7", "7", "f3c"]


def test_segment(read):
    common = {"type": "track", "anonymousId": "anon", "timestamp": "1970-01-01T00:01:00Z"}
    common["context"] = {"ip": "192.0.2.1", "device": {"type": "ios"}}
    products = [{"product_id": 1, "price": 2.5, "quantity": 2}, {"product_id": 2, "price": 4}]
    content = lines(
        common | {"event": "Product Viewed", "messageId": "m", "properties": {"product_id": "1", "price": 2.5}},
        common | {"type": "identify", "userId": "ann", "properties": []},
        common
        | {"event": "Order Completed", "userId": "ann", "messageId": "n"}
        | {"properties": {"revenue": 9, "products": products}},
    )
    stream = read(content, "events.jsonl")
    assert list(stream) == [
        Interaction("anon", "1", 60, "product viewed", "m"),
        Interaction("ann", "1", 60, "order completed", "n", value=5),
        Interaction("ann", "2", 60, "order completed", "n#2", value=4),
    ]
    assert "skipped 1 row with no item id, such as data row 2" in stream.describe()
    chosen = read(content, "events.jsonl", item_column="properties.product_id", context_column="context.device.type")
    assert [(event.item_id, event.context) for event in chosen] == [("1", {"device_type": "ios"})]


@pytest.mark.parametrize("parquet", [False, True])
def test_ga4(write, tmp_path, parquet):
    page = {"key": "page_location", "value": {"string_value": "/mugs", "int_value": None}}
    common = {"event_date": "20240131", "event_timestamp": "1706713500000000", "user_pseudo_id": "12.34"}
    common |= {"user_id": None, "event_params": [page], "device": {"category": "mobile"}}
    mug = {"item_id": "mug", "item_name": "Mug", "item_category": "Home", "price": 8.0, "quantity": "2"}
    path = write(
        "export.json",
        lines(
            common | {"event_name": "page_view", "items": []},
            common | {"event_name": "view_promotion", "items": [{"item_id": "(not set)"}]},
            common | {"event_name": "purchase", "user_id": "ann", "items": [mug]},
        ),
    )
    if parquet:
        duckdb.read_json(str(path)).write_parquet(str(path := tmp_path / "export.parquet"))
    item, purchase = read_stream(path)
    assert (item.title, item.categories) == ("Mug", ("Home",))
    assert purchase == Interaction("ann", "mug", 1706713500, "purchase", value=16)
    views = log(read_stream(path, item_column="event_params.page_location"))
    assert views[0] == Interaction("12.34", "/mugs", 1706713500, "page_view")


def test_amazon_personalize(read):
    stream = read(
        "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,IMPRESSION,RECOMMENDATION_ID\nu,b,5,click,a|b,r\nu,c,6,watch,,\n"
    )
    assert list(stream) == [
        Interaction("u", "", 5, "impression", recommendation_id="r", item_ids=("a", "b")),
        Interaction("u", "b", 5, "click", recommendation_id="r"),
        Interaction("u", "c", 6, "watch"),
    ]


def test_interactions_in_the_shape_that_the_api_takes(read):
    shown = {"user_id": "u", "type": "impression", "item_ids": ["a", 2], "event_id": "e"}
    bought = {"user_id": "u", "item_id": "a", "type": "gift", "value": 2.5, "context": {"country": "FR"}}
    assert list(read(lines(shown, bought), "log.jsonl")) == [
        Interaction("u", "", None, "impression", "e", item_ids=("a", "2")),
        Interaction("u", "a", None, "gift", value=2.5, context={"country": "FR"}),
    ]


def test_a_label_of_0_was_only_shown(read):
    assert [event.type for event in read("user,item,label\nu,a,0\nu,b,1\n")] == ["impression", "view"]


@pytest.mark.parametrize("column", ["4", "5"])
def test_lists_of_labelled_ids_are_refused(read, column):
    with pytest.raises(InputError, match="one plain item id in each row"):
        read("1\tU1\t11/13/2019 9:05:58 AM\tN1 N2\tN3-1 N4-0\n", user_column="2", time_column="3", item_column=column)


@pytest.mark.parametrize(
    ("quantity", "price", "value"),
    [
        ("1,200", "$1,000,000.50", 1_200_000_600),
        ("1.200", "1.000,5 EUR", 1_200_600),
        ("0.125", "1 000,00 €", 125),
        ("(2)", "0,125", -0.25),
        ("2-", "1'000.125", -2000.25),
        ("２", "￥１，２００．５", 2401),
        ("－１", "１２００円", -1200),
    ],
)
def test_numbers_as_accountants_write_them(read, quantity, price, value):
    assert [event.value for event in read(f"user;item;quantity;price\nu;a;{quantity};{price}\n")] == [value]
