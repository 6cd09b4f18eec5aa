from xml.etree.ElementTree import fromstring

import pytest

from firsthand.data_cards.bar_charts import Axis, Bar, Cell, bars, heat_map, interval
from firsthand.schemas import Estimate


def test_bars_are_stacked_on_one_scale():
    chart = fromstring(bars([Bar("<all>", {"a": 8}), Bar("some", {"a": 2, "b": 0, "c": 4})]))
    assert [(rect.get("x"), rect.get("width")) for rect in chart.iter("rect")] == [
        ("0.00%", "100.00%"),
        ("0.00%", "25.00%"),
        ("25.00%", "50.00%"),
    ]
    assert chart.find(".//span/bdi").text == "<all>"


def test_bars_of_nothing_draw_nothing():
    assert "<rect" not in bars([Bar("none", {"a": 0})])


def test_the_axis_grows_to_hold_a_negative_interval():
    estimate = Estimate(value=0, low=-0.6, high=0.5)
    axis = Axis.around([estimate, Estimate(reason="no votes")])
    assert axis.ticks == [-1, -0.5, 0, 0.5, 1]
    chart = fromstring(interval(estimate, axis))
    whisker = chart.find("line[@class='whisker']")
    assert (whisker.get("x1"), whisker.get("x2")) == ("20.00%", "75.00%")
    assert chart.find("circle").get("cx") == "50.00%"


@pytest.mark.parametrize(
    ("people", "value", "shade", "figure"),
    [
        (3, 1.0, "shade-4", "1.00"),
        (3, 0.599, "shade-3", "0.60"),
        (3, -0.001, "shade-0", "0.00"),
        (3, None, "undefined", "?"),
        (16, -0.25, "negative", "-.25"),
        (40, 0.5, "shade-2", None),
    ],
)
def test_a_cell_is_shaded_as_its_figure_reads(people, value, shade, figure):
    names = [f"<{n}>" for n in range(people)]
    chart = fromstring(heat_map(names, {("<0>", "<1>"): Cell(value, "a & b")}, "Pairs"))
    (cell,) = chart.findall("g[@class]")
    assert (cell.get("class"), cell.find("text").text) == (shade, figure)
    assert cell.find("title").text == "a & b"
