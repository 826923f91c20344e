import re
import time

import pytest

from masklint.storage.paths import compile_globs


@pytest.mark.parametrize(
    ("pattern", "fits", "does_not_fit"),
    [
        ("/d/masks", "/d/masks/deep/a.png", "/d/masks2/a.png"),
        ("/d/*.png", "/d/.a.png", "/d/deep/a.png"),
        ("/d/*.png", "/d/a\nb.png", "/d/a.PNG"),
        ("/d/*/masks", "/d/train/masks/deep/a.png", "/d/a/b/masks/a.png"),
        ("/d/?.png", "/d/a.png", "/d/ab.png"),
        ("/d/[0-9].png", "/d/7.png", "/d/a.png"),
        ("/d/[!0-9].png", "/d/a.png", "/d/7.png"),
        ("/d/[[]a].png", "/d/[a].png", "/d/a.png"),
        ("/d/**/a.png", "/d/a.png", "/d/ba.png"),
        ("/d/**/a.png", "/d/x/y/a.png", "/e/x/a.png"),
        ("/d/**", "/d/x/a.png", "/d2/a.png"),
        ("/d/**.png", "/d/x/y/a.png", "/d/x/a.jpg"),
        ("**/old", "/d/.x/old/a.png", "/d/bold/a.png"),
        ("**/old*", "/d/older/a.png", "/d/bold/a.png"),
        ("**/*.tif", "s3://bucket/x/a.tif", "s3://bucket/x/a.tiff"),
        ("s3://bucket/*/masks", "s3://bucket/x/masks/a.png", "s3://other/x/masks/a.png"),
        ("C:/d/*.png", "C:/d/a.png", "D:/d/a.png"),
        ("/d/scans [2024]", "/d/scans [2024]/a.png", "/d/scans 2024/a.png"),
        ("**/scans [2024]", "/d/scans [2024]/a.png", "/d/scans/a.png"),
        ("/d/[2024-01]/*.png", "/d/[2024-01]/a.png", "/d/[2024-02]/a.png"),
        ("/d/[old copy]/*.png", "/d/[old copy]/a.png", "/d/old copy/a.png"),
        ("/d/{a,b}|(c)/*", "/d/{a,b}|(c)/a.png", "/d/a/a.png"),
        ("/d/a\\b/*", "/d/a\\b/a.png", "/d/ab/a.png"),
    ],
)
def test_glob(pattern, fits, does_not_fit):
    match = compile_globs([pattern]).match
    assert match(fits)
    assert not match(does_not_fit)


def test_any_of_several_globs_will_do():
    assert compile_globs(["/a/*", "**/b", "/c"]).match("/x/b/1.png")
    assert not compile_globs([]).match("/a")


def test_100_000_paths_take_about_as_long_as_a_plain_search():
    paths = [f"/home/someone/data/set{n % 50}/masks/case_{n}.png" for n in range(100_000)]

    def seconds(match):
        started = time.process_time()
        assert not any(map(match, paths))
        return time.process_time() - started

    globs = compile_globs(["**/old", "**/*.tmp", "/home/someone/data/*/junk"])
    assert seconds(globs.match) < 0.1 + 30 * seconds(re.compile(".*/old").match)
