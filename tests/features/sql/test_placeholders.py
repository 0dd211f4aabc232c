import pytest

ORDERS = "select id from orders where "
mysql_only = pytest.mark.parametrize("server", ["mysql"], indirect=True)


def optimized(sql, original, rewrite, **parameters):
    return sql("OPTIMIZE", *[ORDERS + rewrite] * 3, sql=ORDERS + original, verify=True, parameters=parameters)


@pytest.mark.parametrize(
    "marks", [("?", "?"), ("#{a}", "#{b}"), ("${a}", "${b}"), ("'${a}'", "'${b}'"), (":a", ":b"), ("$1", "$2")]
)
def test_swapped_placeholders_are_not_valid(sql, model, marks):
    result = optimized(
        sql, "id + 0 >= {} and customer_id = {}".format(*marks), "customer_id = {} and id >= {}".format(*marks)
    )
    assert (result["valid"], result["verified"]) == (False, None)
    assert "where the original has" in model.requests[1].body["messages"][-1]["content"]


@mysql_only
@pytest.mark.parametrize(
    ("original", "rewrite", "error"),
    [
        ("id + 0 between :low and :high", "id >= :high and :low >= id", "where the original has"),
        ("id + 0 > 0 order by id limit ?, ?", "id > 0 order by id limit ? offset ?", "where the original has"),
        ("id + 0 > 0 order by ${by} ${way}", "id > 0 order by ${way} ${by}", "where the original has"),
        ("id = :a or cents = :b or customer_id = :a", "id = :a or cents = :b or customer_id = :b", "has :b where"),
        ("id + 0 = #{id}", "id = ${id}", "adds ${id}"),
        ("id + 0 = #{id}", "id = :id", "adds :id"),
        ("id + 0 = #{id,typeHandler=a.B}", "id = #{id}", "adds #{id}"),
        ("id + 0 = 1", "id = '${id}'", "adds '${id}'"),
        ("id + 0 = ?", "id = ? and cents = ?", "adds ?2"),
        ("id like '%${id}%'", "id like '%1%'", "drops '${id}'"),
        ("'\\'' <> '' and id + 0 = :id", "'\\'' <> '' and id = 1", "drops :id"),
    ],
)
def test_other_changes_to_placeholders_are_not_valid(sql, original, rewrite, error):
    result = optimized(sql, original, rewrite)
    assert (result["valid"], result["verified"], error in result["error"]) == (False, None, True), result["error"]


@mysql_only
@pytest.mark.parametrize(
    ("original", "rewrite", "verdict"),
    [
        ("id = :a or customer_id = :a", "id = :a or customer_id = 1", "different"),
        ("id + 0 = :a * 3 + :b", "id = :b * 3 + :a", "different"),
        ("cents > 9 and (id > :a or customer_id > :a)", "cents > 9 and (id > :a or customer_id > 1)", "unknown"),
        ("id + 0 in (?, ?)", "id in (?, ?)", "same"),
        ("id + 0 between ? and ?", "id >= ? and id <= ?", "same"),
        ("date(placed) = #{day}", "placed >= #{day} and placed < #{day} + interval 1 day", "same"),
        ("id + 0 >= :a and customer_id = :b", "orders.customer_id = :b and :a <= orders.id", "same"),
        ("id + 0 like ? escape '!' ${more}", "id like ? escape '!' ${more}", "same"),
    ],
)
def test_a_placeholder_in_doubt_is_tried_with_a_second_value(sql, original, rewrite, verdict):
    result = optimized(sql, original, rewrite)
    assert (result["valid"], result["verified"]) == (True, verdict), result["error"]
