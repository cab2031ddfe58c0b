"""--resize, --filter, --crop and --channels, held against Pillow."""

import io
import re
import shlex
import subprocess

import numpy as np
import pytest
from arrays import npy
from PIL import Image
from program import convert, run

FILTERS = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC, "nearest": Image.NEAREST}
MODES = {"L": (), "LA": (2,), "RGB": (3,), "RGBA": (4,)}


def noise(*shape):
    rng = np.random.default_rng(sum(shape))
    # A third of the values are 0 or 255, where alpha and the overshoot of bicubic are special.
    return rng.integers(-64, 320, shape).clip(0, 255).astype(np.uint8)


def edited(pixels, options):
    return np.load(io.BytesIO(convert(npy(pixels), "--to=npy", *options.split())))


def by_pillow(pixels, height, width, name="bilinear"):
    return np.asarray(Image.fromarray(pixels).resize((width, height), FILTERS[name]))


def refusal(pixels, options, status):
    result = run("convert", "-", "--to=npy", *options.split(), stdin=npy(pixels), status=status)
    assert not result.stdout
    return result.stderr.decode()


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("old, new", [
    ((480, 640), (224, 224)), ((37, 53), (300, 411)), ((101, 7), (13, 90)), ((1, 1), (5, 3)),
    ((50, 61), (1, 1)), ((30, 41), (30, 17)), ((30, 41), (77, 41)), ((9, 8), (9, 8)),
    ((2, 3000), (3, 700)), ((70, 70), (21, 210))])
def test_resize(old, new, mode, name):
    pixels = noise(*old, *MODES[mode])
    found = edited(pixels, f"--resize {new[0]},{new[1]} --filter {name}")
    assert np.array_equal(found, by_pillow(pixels, *new, name))


def test_a_tall_strip_shrinks_its_height_first():
    pixels = noise(901, 9, 3)
    # Older releases of Pillow take the width first, whatever the shape.
    wanted = by_pillow(by_pillow(pixels, 100, 9), 100, 5)
    assert np.array_equal(edited(pixels, "--resize 100,5"), wanted)


@pytest.mark.parametrize("old, new", [((375, 500), (256, 341)), ((500, 333), (384, 256))])
def test_one_number_is_the_shorter_side(old, new):
    pixels = noise(*old, 3)
    assert np.array_equal(edited(pixels, "--resize 256"), by_pillow(pixels, *new))


@pytest.mark.parametrize("side, wanted, kept, before", [
    (8, 4, slice(2, 6), 0), (5, 4, slice(0, 4), 0), (7, 4, slice(2, 6), 0), (9, 4, slice(2, 6), 0),
    (5, 8, slice(0, 5), 1), (5, 6, slice(0, 5), 0), (5, 9, slice(0, 5), 2)])
def test_crop_rounds_to_even_and_pads_more_at_the_end(side, wanted, kept, before):
    pixels = noise(2, side, side, 3)
    inner = pixels[:, kept, kept]
    padding = (before, wanted - before - inner.shape[1])
    assert np.array_equal(edited(pixels, f"--crop {wanted}"),
                          np.pad(inner, [(0, 0), padding, padding, (0, 0)]))


def test_crop_cuts_one_side_and_pads_the_other():
    pixels = noise(900, 700, 3)
    assert np.array_equal(edited(pixels, "--crop 800,1001"),
                          np.pad(pixels[50:850], [(0, 0), (150, 151), (0, 0)]))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("channels, target", [(1, "L"), (3, "RGB")])
def test_channels(mode, channels, target):
    pixels = noise(701, 603, *MODES[mode])
    assert np.array_equal(edited(pixels, f"--channels {channels}"),
                          np.asarray(Image.fromarray(pixels).convert(target)))


def test_cmyk_is_not_taken_for_rgba():
    file = io.BytesIO()
    Image.frombytes("CMYK", (90, 70), noise(70, 90, 4).tobytes()).save(file, "JPEG")
    picture = Image.open(file)
    small = picture.resize((30, 20), Image.BILINEAR)
    for options, wanted in [("--channels 3", picture.convert("RGB")),
                            ("--channels 1", picture.convert("RGB").convert("L")),
                            ("--resize 20,30 --crop 20,30 --channels 3", small.convert("RGB"))]:
        found = convert(file.getvalue(), "--to=npy", *options.split())
        assert np.array_equal(np.load(io.BytesIO(found)), np.asarray(wanted))
    said = run("convert", "-", "--stack=0", "--channels=3", stdin=file.getvalue(), status=1).stderr
    assert b"[unsupported-dtype]" in said and b"type --channels and --resize first" in said


def test_a_batch_is_edited_picture_by_picture():
    batch, options = noise(3, 40, 50, 4), "--resize 20 --crop 22,16 --channels 3"
    assert np.array_equal(edited(batch, options), [edited(one, options) for one in batch])


@pytest.mark.parametrize("options, first, second", [
    ("--resize 30,30 --resize 9,9 --filter nearest", "nearest", "nearest"),
    ("--filter bicubic --resize 30,30 --resize 9,9", "bicubic", "bicubic"),
    ("--resize 30,30 --filter nearest --resize 9,9 --filter bicubic", "nearest", "bicubic"),
    ("--filter nearest --resize 30,30 --filter bicubic --resize 9,9", "nearest", "bicubic")])
def test_which_resize_a_filter_goes_with(options, first, second):
    pixels = noise(50, 60, 3)
    assert np.array_equal(edited(pixels, options),
                          by_pillow(by_pillow(pixels, 30, 30, first), 9, 9, second))


def test_edits_and_filters_may_be_limited():
    file = io.BytesIO()
    np.savez(file, x_image=noise(20, 30, 3), x_mask=noise(20, 30), ids=[1, 2])
    found = np.load(io.BytesIO(convert(file.getvalue(), "--to=npz", "--resize=x_*=8,9",
                                       "--filter=bicubic", "--filter=*mask=nearest")))
    assert np.array_equal(found["x_image"], by_pillow(noise(20, 30, 3), 8, 9, "bicubic"))
    assert np.array_equal(found["x_mask"], by_pillow(noise(20, 30), 8, 9, "nearest"))
    assert found["ids"].tolist() == [1, 2]


@pytest.mark.parametrize("options, status, words", [
    ("--divide 255 --resize 8", 1, ["[unsupported-dtype]", "--resize belongs before"]),
    ("--cast int64 --crop 8", 1, ["[unsupported-dtype]", "--cast uint8"]),
    ("--transpose 2,0,1 --resize 8", 2, ["--resize belongs before --transpose"]),
    ("--channels 1 --stack 0 --crop 8", 2, ["--slice ...,None"]),
    ("--reshape=-1 --channels 3", 2, ["--reshape"]),
    ("--slice :0 --resize 8", 2, ["takes pictures"]),
    ("--resize 100000", 1, ["[limit]"]),
    ("--resize 1,9999999999999999999", 1, ["[limit]"]),
    ("--crop 4294967296", 1, ["[limit]"]),
    ("--resize 0", 2, ["H,W or N"]),
    ("--resize 640x480", 2, ["height first"]),
    ("--crop 1,2,3", 2, ["H,W or N"]),
    ("--channels 4", 2, ["1 or 3"]),
    ("--resize 8 --filter cubic", 2, ["bicubic"]),
    ("--filter nearest", 2, ["no --resize"]),
    ("--resize 8 --filter nearest --resize 9", 2, ["one --filter after each"]),
    ("--resize 8 --filter mask=nearest", 2, ["--filter 'mask' matches no tensor"])])
def test_refusals(options, status, words):
    said = refusal(noise(20, 30, 3), options, status)
    assert all(word in said for word in words), said


def help_for_shape(command):
    said = subprocess.run(["tenvert", *command], capture_output=True, text=True).stderr
    found = re.search(r"\[shape-mismatch\].*\n.*help: .*?with (--.*)", said)
    assert found, said
    return found[1]


@pytest.mark.parametrize("others", [[], ["ids=ids.npy", "--expect=ids:int64[1]"]])
@pytest.mark.parametrize("given", ["x=L.png", "x=LA.png", "x=RGB.png", "x=RGBA.png", "x=@RGB.png"])
@pytest.mark.parametrize("wanted", ["n,3,8,9", "1,8,9,3", "3,8,9", "8,9,3", "n,1,8,9", "n,8,9,1",
                                    "n,8,9", "8,9"])
def test_the_help_for_a_shape_works_when_pasted(given, wanted, others, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = given.lstrip("x=@")
    Image.fromarray(noise(20, 30, *MODES[name[:-4]])).save(name)
    np.save("ids.npy", [7])
    options = [*others, f"--expect=x:uint8[{wanted}]", "--to=oip-request"]
    edits = help_for_shape(["convert", given, *options])
    run("convert", f"x={name}", *options, *shlex.split(edits))


@pytest.mark.parametrize("typed", ["--divide 255", "--divide 255 --transpose 2,0,1 --stack 0"])
def test_the_help_for_edited_pixels_says_where_to_paste(typed, tmp_path):
    Image.fromarray(noise(20, 30, 4)).save(tmp_path / "a.png")
    command = ["convert", tmp_path / "a.png", "--expect=x:float32[n,3,8,9]", "--to=npy"]
    help_text = help_for_shape([*command, *typed.split()])
    before, after = re.fullmatch("(.*) after any .* other edits(?:, and (.*) after them)?",
                                 help_text).groups("")
    run(*command, *shlex.split(f"{before} {typed} {after}"))


@pytest.mark.parametrize("rest", ["--stack 0", "--divide 1 --cast uint8 --stack 0"])
def test_several_files_are_each_edited_once(rest, tmp_path):
    photos = [noise(40, 50, 3), noise(90, 61), noise(3, 4, 4)]
    for i, photo in enumerate(photos):
        Image.fromarray(photo).save(tmp_path / f"{i}.png")
    options = "--channels 3 --resize 20 --crop 18 --resize 9,7"
    found = run("convert", *sorted(tmp_path.iterdir()), "--to=npy", *f"{options} {rest}".split())
    assert np.array_equal(np.load(io.BytesIO(found.stdout)),
                          [edited(photo, options) for photo in photos])
