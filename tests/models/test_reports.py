"""The HTML reports, in a real browser."""

import base64
import io
import shutil

import numpy as np
from PIL import Image

HOSTILE = "<img src=x onerror=alert(1)>&amp;{{7}}.jpg"


def pictures(page):
    sources = page.locator("img:not(.chart)").evaluate_all("images => images.map(image => image.src)")
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(each.partition(",")[2])))) for each in sources]


def test_the_report_of_footage(cli, visit, clip, crops, zones, tmp_path):
    shutil.copy(crops / "images/IMG_1.jpg", tmp_path / HOSTILE)
    (tmp_path / "cut.jpg").write_bytes(b"")
    cli("count", tmp_path, clip, "--zones", zones, "--report", tmp_path / "report.html", "--samples", 2)
    page = visit(tmp_path / "report.html")
    assert page.locator("h3").all_inner_texts() == ["Whole picture", "=left<b>", "right"]
    assert page.get_by_alt_text("Count over time").count() == 3
    assert page.get_by_text("Frames flagged: 1.").count() == 2
    assert page.locator("tbody th").all_inner_texts() == [str(clip), str(tmp_path / HOSTILE)]
    assert page.locator("#alerts td").first.inner_text() == "=left<b>"
    assert "cut.jpg" in page.locator("li").inner_text()
    assert len(pictures(page)) == 2


def test_heads_are_blurred_by_default_and_a_setting_leaves_photos_out(cli, visit, crops, starter, tmp_path):
    photo = crops / "images/IMG_2.jpg"
    cli("count", photo, "--report", tmp_path / "with.html")
    cli(
        "count", photo, "--overlay", tmp_path, "--blur", "--report", tmp_path / "without.html", "--samples", 0
    )
    (shown,) = pictures(visit(tmp_path / "with.html"))
    np.testing.assert_array_equal(shown, Image.open(tmp_path / "IMG_2.jpg.overlay.jpg"))
    assert pictures(visit(tmp_path / "without.html")) == []


def test_the_report_of_an_evaluation(cli, visit, crops, tmp_path):
    scores = cli("evaluate", crops, "--json", "--report", tmp_path / "report.html", "--samples", 1).json()
    page = visit(tmp_path / "report.html")
    worst = max(scores["photos"], key=lambda photo: abs(photo["count"] - photo["true"]))
    assert page.locator("figcaption").all_inner_texts() == [worst["name"]]
    assert page.locator("tbody tr").first.locator("td").all_inner_texts()[:2] == ["4", f"{scores['mae']:.2f}"]
    assert page.locator(".chart").is_visible()


def test_the_report_of_a_run(cli, visit, crops, finished, tiny_config, tmp_path):
    options = "--eval", crops, "--config", tiny_config, "--home", finished.home
    assert cli("run", crops, *options, "--report", tmp_path / "report.html").status == 0
    page = visit(tmp_path / "report.html")
    captions = page.locator("figcaption").all_inner_texts()
    assert [caption[:7] for caption in captions[:3]] == ["Stage 1", "Stage 2", "Stage 3"]
    assert {"Predicted against true", "The worst photos"} <= set(page.locator("h2").all_inner_texts())
