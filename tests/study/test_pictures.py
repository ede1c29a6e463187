import io

import pytest
from PIL import Image

from refgame.errors import InputError
from refgame.study import pictures
from refgame.study.files import NameIndex
from refgame.study.pictures import SIDE_PX, render_picture
from tests.support.studies import picture_bytes


def rendered(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return Image.open(io.BytesIO(render_picture(out.getvalue(), "x")))


def near(pixel, colour):
    return max(abs(a - b) for a, b in zip(pixel, colour, strict=True)) < 12


def test_a_photo_comes_out_upright_square_and_without_metadata():
    sideways = Image.new("RGB", (3000, 1500), "blue")
    sideways.paste("red", (0, 0, 1500, 1500))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "a parrot"})
    image = rendered(sideways, "JPEG", exif=exif, comment="a parrot")
    assert image.size == (SIDE_PX, SIDE_PX)
    assert near(image.getpixel((256, 50)), (255, 0, 0)) and near(
        image.getpixel((256, 400)), (0, 0, 255)
    )
    assert near(image.getpixel((20, 256)), (255, 255, 255))
    assert not image.getexif() and "comment" not in image.info


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("RGBA", (0, 0, 0, 0), "WEBP", (255, 255, 255)),
        ("LA", (0, 128), "PNG", (127, 127, 127)),
        ("I;16", 32768, "PNG", (128, 128, 128)),
        ("CMYK", (255, 0, 0, 0), "JPEG", (0, 255, 255)),
        ("1", 0, "PNG", (0, 0, 0)),
    ],
)
def test_every_colour_mode_lands_on_white(mode, colour, kind, expected):
    assert near(rendered(Image.new(mode, (9, 9), colour), kind).getpixel((256, 256)), expected)


def test_what_is_no_picture_or_too_large_is_refused(monkeypatch):
    for data in (b"", b"<svg/>", picture_bytes(1, kind="GIF"), picture_bytes(1, kind="JPEG")[:400]):
        with pytest.raises(InputError, match="x is damaged"):
            render_picture(data, "x")
    monkeypatch.setattr(pictures, "MOST_PIXELS", 1000)
    with pytest.raises(InputError, match="megapixels"):
        render_picture(picture_bytes(1), "x")


def test_a_name_is_found_loosely_but_never_guessed():
    index = NameIndex(["set/Dogs/1.JPG", "set/cats/1.jpg", "owl.png", "owl.jpg"])
    assert index.find("dogs/1", "") == "set/Dogs/1.JPG"
    assert index.find("photos/owl.png", "") == "owl.png"
    assert NameIndex(["ko\u0308nig.png"]).find("k\u00f6nig.png", "") == "ko\u0308nig.png"
    for name in ("1.jpg", "owl"):
        with pytest.raises(InputError, match="could be"):
            index.find(name, name)
