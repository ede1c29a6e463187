"""Turning any photo into the picture that is served."""

import hashlib
import io
from dataclasses import dataclass

from refgame.errors import InputError

SIDE_PX = 448
MOST_PICTURE_BYTES = 50 * 2**20
MOST_PIXELS = 120_000_000
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


@dataclass(frozen=True)
class Asset:
    """A file as the server keeps it."""

    source_sha256: str
    """Of the file as it was given, so it is the same on every machine."""
    address: str
    """A name that says nothing about the content."""


def asset_for(data: bytes, suffix: str = "") -> Asset:
    digest = hashlib.sha256(data).hexdigest()
    # Hashed again, because a public picture can be looked up by its own hash.
    return Asset(digest, hashlib.sha256(f"refgame {digest}".encode()).hexdigest()[:24] + suffix)


def render_picture(data: bytes, name: str) -> bytes:
    """A square JPEG on white: upright, in sRGB and without metadata."""
    from PIL import Image, ImageCms, ImageOps, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    readers = (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile)
    formats = [str(reader.format) for reader in (*readers, WebPImagePlugin.WebPImageFile)]
    Image.MAX_IMAGE_PIXELS = None  # The limit below has a clearer message.
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=formats)
        if image.width * image.height > MOST_PIXELS:
            raise InputError(f"{name} has over {MOST_PIXELS // 10**6} megapixels. Scale it down.")
        image.draft(None, (SIDE_PX, SIDE_PX))
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        if image.mode.startswith("I"):
            image = image.point(lambda value: value / 256).convert("L")
        if image.has_transparency_data:
            layer = image.convert("RGBA")
            image = Image.new("RGB", image.size, "white")
            image.paste(layer, mask=layer)
        elif image.mode != "CMYK":
            image = image.convert("RGB")
        scale = SIDE_PX / max(image.size)
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        sharpness = Image.Resampling.LANCZOS if scale < 1 else Image.Resampling.BILINEAR
        image = image.resize(size, sharpness, reducing_gap=2)
        # Bytes 16 to 20 of an ICC profile name its colour space.
        if profile and profile[16:20].strip() == image.mode.encode():
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    except (OSError, SyntaxError, ValueError, ImageCms.PyCMSError):
        raise InputError(
            f"{name} is damaged, or is no JPEG, PNG or WebP picture. Save it again as one."
        ) from None
    square = Image.new("RGB", (SIDE_PX, SIDE_PX), "white")
    square.paste(image, ((SIDE_PX - image.width) // 2, (SIDE_PX - image.height) // 2))
    out = io.BytesIO()
    square.save(out, "JPEG", quality=88, subsampling=0)
    return out.getvalue()
