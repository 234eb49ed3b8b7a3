import json

import pytest

from coawilda.datasets.reader import read_stream
from coawilda.errors import InputError
from coawilda.events import Item

SHOPIFY_HEADERS = [
    "Handle,Title,Body (HTML),Vendor,Product Category,Tags,Published,Option1 Name,Option1 Value,Variant SKU,"
    "Variant Inventory Qty,Variant Price,Cost per item,Status",
    "URL handle,Title,Description,Vendor,Product category,Tags,Published on online store,Option1 name,Option1 value,"
    "SKU,Inventory quantity,Price,Cost per item,Status",
]
SHOPIFY_ROWS = """
jam,Plum jam,<p>Sweet</p>,Orchard,"Food, Drink > Spreads","Gift, Vegan",TRUE,Size,Large,JAM-L,0,5.50,2,active
jam,,,,,,,,Small,JAM-S,3,3.00,1,
jam,,,,,,,,,,,,,
pie,Pie,,Orchard,,,true,Title,Default Title,PIE,4,6,2,draft
tart,Tart,,Orchard,,,false,Title,Default Title,TART,4,6,2,active
"""


@pytest.fixture
def items(write):
    return lambda content, name="shop.csv", **options: {
        item.item_id: item for item in read_stream(items=write(name, content), **options)
    }


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_shopify(write, header):
    stream = read_stream(write("export.csv", header + SHOPIFY_ROWS))
    jam, pie, tart = stream
    assert stream.items == 3
    assert (jam.item_id, jam.title, jam.text, jam.timestamp) == ("jam", "Plum jam", "<p>Sweet</p>", None)
    assert jam.categories == ("Food, Drink > Spreads", "Food, Drink", "Spreads", "Gift", "Vegan")
    assert jam.attributes.items() >= {"price": 3, "stock": 3, "brand": "Orchard", "size": ("Large", "Small")}.items()
    assert [item.hidden for item in (jam, pie, tart)] == [False, True, True]
    assert not {"cost_per_item", "title"} & pie.attributes.keys()


def test_shopify_orders_name_variants(write, tmp_path):
    write("products_export_1.csv", SHOPIFY_HEADERS[0] + SHOPIFY_ROWS)
    header = "Name,Email,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku\n"
    write("orders_export_1.csv", header + "#1,ann@example.com,9,1970-01-01 01:01:00 +0100,2,Jam,3.00,JAM-S\n")
    order = list(read_stream(tmp_path))[-1]
    assert (order.item_id, order.timestamp, order.type, order.value) == ("jam", 60, "purchase", 6)


@pytest.mark.parametrize(("flag", "ids"), [({}, ["tee", "5", "6"]), ({"item_column": "ID"}, ["1", "5", "6"])])
def test_woocommerce(items, flag, ids):
    found = items(
        "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Stock,Sale price,Regular price,Categories,Parent,"
        "Attribute 1 name,Attribute 1 value(s),Attribute 1 visible,Download 1 URL\n"
        "2,variation,tee-red,Tee - Red,0,visible,1,2,,20,,tee,Colour,Red,,\n"
        '1,variable,tee,Tee,1,visible,1,,,,"Tops, Shirts\\, short",,Colour,"Blue, Red",1,\n'
        '3,variation,,Tee - Blue,1,visible,1,5,"17,50",20,,id:1,Colour,Blue,,\n'
        "5,simple,,Draft,'-1,visible,0,,,9,,,,,,https://example.com/paid.zip\n"
        "6,simple,,Part,1,hidden,1,,,9,,,,,,\n",
        **flag,
    )
    tee, draft, part = found.values()
    assert list(found) == ids
    assert (tee.title, tee.categories, tee.timestamp) == ("Tee", ("Tops", "Shirts, short"), None)
    assert tee.attributes.items() >= {"price": 17.5, "stock": 7, "in_stock": True, "colour": ("Blue", "Red")}.items()
    assert [item.hidden for item in (tee, draft, part)] == [False, True, True]
    assert "example.com" not in str(draft)


def test_gorse(items):
    unset = {"ItemId": "b", "IsHidden": True, "Categories": None, "Timestamp": "0001-01-01T00:00:00Z", "Labels": None}
    full = {"ItemId": "a", "IsHidden": False, "Categories": ["x"], "Timestamp": "1970-01-01T00:01:00Z", "Comment": "Hi"}
    expected = {
        "a": Item("a", "", "Hi", ("x",), 60, attributes={"labels_mood": ("calm",)}),
        "b": Item("b", hidden=True),
    }
    assert items(f"{json.dumps(full | {'Labels': {'mood': ['calm']}})}\n{json.dumps(unset)}", "x.jsonl") == expected
    rows = 'a,false,x,1970-01-01 00:01:00.000000001 +0000 UTC,"{""mood"":[""calm""]}",Hi\nb,true,,,,\n'
    assert items("item_id,is_hidden,categories,time_stamp,labels,description\n" + rows) == expected


def test_published_may_be_a_time(items):
    assert items("id,published\na,1970-01-02\n") == {"a": Item("a", timestamp=86400)}


def test_an_attribute_takes_the_type_of_all_its_values(items):
    found = items('id,Pages,Size,EAN,New,Sold in,Price\na,12,40,0012,true,FR|DE,"$1,299.00"\nb,NA,XL,7,FALSE,FR,ask\n')
    first = {"pages": 12, "size": "40", "ean": "0012", "new": True, "sold_in": ("FR", "DE"), "price": 1299}
    assert found["a"].attributes == first
    assert found["b"].attributes == {"size": "XL", "ean": "7", "new": False, "sold_in": ("FR",)}


def test_attributes_can_be_chosen(items):
    content = "id,price,colour,cost\na,2,red,1\n"
    assert items(content, attribute_column="cost")["a"].attributes == {"price": 2, "cost": 1}
    assert items(content, attribute_column="none", price_column="none")["a"].attributes is None


def test_attributes_in_the_shape_that_the_api_takes(items):
    row = {"item_id": "a", "attributes": {"shoeSize": "38", "in": ["FR"], "gone": None}}
    assert items(json.dumps(row), "x.jsonl")["a"].attributes == {"shoeSize": "38", "in": ("FR",)}


def test_a_later_row_replaces_an_earlier_one_and_a_dated_one_follows_it(write):
    rows = "id,title,stock,time\na,Old,1,5\na,New,2,5\na,Later,3,9\n"
    found = [(item.title, item.attributes["stock"]) for item in read_stream(items=write("a.csv", rows))]
    assert found == [("New", 2), ("Later", 3)]


def test_a_row_for_each_property_is_refused(items):
    with pytest.raises(InputError, match="pivot"):
        items("timestamp,itemid,property,value\n1435460400000,4,available,1\n")


def test_a_file_with_no_titles_fills_in_and_hides(write):
    files = [write("a.csv", "id,title\n1,Mug\n2,Jug\n"), write("b.csv", "id,text,hidden\n1,Tin,NA\n2,,true\n")]
    assert list(read_stream(items=files)) == [Item("1", "Mug", "Tin"), Item("2", "Jug", hidden=True)]
    assert list(read_stream(items=write("c.csv", "id,stock\n1,5\n1,2\n"))) == [Item("1", attributes={"stock": 2})]
