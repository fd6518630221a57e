"""Errors of a camera or a file. A picture is rows × columns, or rows × columns × channels."""

import io
import math
from dataclasses import field
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.dtypes import as_float
from boldproof.injection.filter import BatchFilter
from boldproof.injection.parameters import Finite, NonNegative, Severity
from boldproof.rules import COUNT, POSITIVE, Rule, check_option
from boldproof.types import AnyArray, Floats

LUMA = (0.299, 0.587, 0.114)
BLUR_LIMIT = Rule("between 0 and 1000 pixels", lambda x: 0 <= x <= 1000)
WHITE = Rule("a number above 0", lambda x: x is None or POSITIVE.accepts(x))
JPEG_BLOCK = 8
JPEG_MAX_SIDE = 65_000


class PictureFilter(BatchFilter):
    """A filter of pictures, grey or coloured: define `develop`."""

    takes = ("picture",)
    is_random: ClassVar[bool] = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        if items.ndim != 3 and not (items.ndim == 4 and items.shape[3] in (1, 3, 4)):
            raise InputError(
                f"it needs one picture, with 1, 3 or 4 channels last, but got shape "
                f"{items.shape[1:]}. Put a Series around the Array for a stack of pictures."
            )
        if not items.size:
            return items
        return self.develop(items.reshape(*items.shape[:3], -1), rng).reshape(items.shape)

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        """Corrupt pictures × rows × columns × channels."""
        raise NotImplementedError


class LightFilter(PictureFilter):
    """A filter that must know the value of `white`, and leaves an alpha channel alone.

    By default white is 255 for uint8, and otherwise the brightest value in the data, or 1.
    """

    white: Annotated[float | None, WHITE] = field(default=None, kw_only=True)

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        values = as_float(pictures)
        white: Any = self.white
        if white is None:
            white = 255 if pictures.dtype == np.uint8 else max(np.nanmax(values[..., :3]), 1)
            check_option("white", white, POSITIVE)
        values[..., :3] = self.light(values[..., :3], float(white), rng)
        return values

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        raise NotImplementedError


class BoxBlur(PictureFilter):
    """Each pixel becomes the mean of the square that reaches `radius` pixels each way."""

    radius: Annotated[int, BLUR_LIMIT]

    severity = Severity("radius", "Blur radius (pixels)", (1, 2, 4, 8))

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        from scipy import ndimage

        return ndimage.uniform_filter(as_float(pictures), 2 * self.radius + 1, axes=(1, 2))


class GaussianBlur(PictureFilter):
    """A lens is out of focus: a Gaussian blur with an SD of `std` pixels."""

    std: Annotated[float, BLUR_LIMIT]

    severity = Severity("std", "Blur SD (pixels)", (0.5, 1, 2, 4))

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        from scipy import ndimage

        return ndimage.gaussian_filter(as_float(pictures), self.std, axes=(1, 2))


class Resolution(PictureFilter):
    """A coarser sensor: each square of `factor` × `factor` pixels takes its mean."""

    factor: Annotated[int, COUNT]

    severity = Severity("factor", "Pixel size (× original)", (2, 3, 4, 8), neutral=1)

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        values = as_float(pictures)
        for axis in (1, 2):
            lines = np.moveaxis(values, axis, 0)
            total = np.zeros_like(lines[:: self.factor])
            count = np.zeros((len(total), 1, 1, 1), values.dtype)
            offsets = [lines[k :: self.factor] for k in range(min(self.factor, len(lines)))]
            for part in offsets:
                total[: len(part)] += part
                count[: len(part)] += 1
            total /= count
            for part in offsets:
                part[...] = total[: len(part)]
        return values


class Rotation(PictureFilter):
    """A tilted camera: the picture turns `degrees` anticlockwise, and the corners are black."""

    degrees: Finite

    severity = Severity("degrees", "Rotation (degrees)", (5, 10, 20, 45))

    def develop(self, pictures: AnyArray, rng: Generator) -> Floats:
        _, height, width, _ = pictures.shape
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        y, x = np.ogrid[:height, :width]
        y, x = y - (height - 1) / 2, x - (width - 1) / 2
        # Where each pixel comes from, in a picture with a black border.
        row = np.clip(cos * y + sin * x + (height + 1) / 2, 0, height + 1)
        column = np.clip(cos * x - sin * y + (width + 1) / 2, 0, width + 1)
        padded = np.pad(as_float(pictures), ((0, 0), (1, 2), (1, 2), (0, 0)))
        flat = padded.reshape(len(padded), -1, padded.shape[3])
        corner = row.astype(int) * (width + 3) + column.astype(int)
        down, right = ((part % 1).astype(flat.dtype)[..., None] for part in (row, column))

        def between(at: AnyArray) -> Floats:
            return flat.take(at, axis=1) * (1 - right) + flat.take(at + 1, axis=1) * right

        return between(corner) * (1 - down) + between(corner + width + 3) * down


class Brightness(LightFilter):
    """Wrong exposure: pixels move a share `change` of the way to white, or to black if negative."""

    change: Annotated[float, Rule("between -1 and 1", lambda x: -1 <= x <= 1)]

    severity = Severity("change", "Share of the way to white", (0.2, 0.4, 0.6, 0.9))

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        return pictures + abs(self.change) * ((white if self.change > 0 else 0) - pictures)


class Saturation(LightFilter):
    """Colours fade or glare: their distance from grey is multiplied by `factor`."""

    factor: NonNegative

    severity = Severity("factor", "Saturation (× original)", (0.75, 0.5, 0.25, 0), neutral=1)

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        if pictures.shape[3] != 3:
            raise InputError("it needs colour, but the picture is grey.")
        mix = self.factor * np.eye(3) + (1 - self.factor) * np.array(LUMA)[:, None]
        mixed = (pictures.reshape(-1, 3) @ mix.astype(pictures.dtype)).reshape(pictures.shape)
        return mixed.clip(0, white) if self.factor > 1 else mixed


class Jpeg(LightFilter):
    """The picture is saved as a JPEG of `quality` 1 to 100, without chroma subsampling."""

    quality: Annotated[int, Rule("between 1 and 100", lambda x: 1 <= x <= 100)]

    severity = Severity("quality", "JPEG quality", (75, 50, 25, 10, 3), neutral=None)

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        _, height, width, _ = pictures.shape
        if max(height, width) > JPEG_MAX_SIDE or not np.isfinite(pictures).all():
            raise InputError(f"a JPEG holds finite values, and {JPEG_MAX_SIDE} pixels a side.")
        pixels = np.rint(pictures * (255 / white)).clip(0, 255).astype(np.uint8)
        # Blocks are coded on their own, so pictures padded to whole blocks can share one file.
        padding = ((0, 0), (0, -height % JPEG_BLOCK), (0, 0), (0, 0))
        pixels = np.pad(pixels, padding, mode="edge")
        per_file = JPEG_MAX_SIDE // pixels.shape[1]
        for first in range(0, len(pixels), per_file):
            strip = pixels[first : first + per_file]
            one_tall_picture = strip.reshape(-1, *strip.shape[2:])
            strip[...] = self._save_and_open(one_tall_picture).reshape(strip.shape)
        return pixels[:, :height].astype(pictures.dtype) * (white / 255)

    def _save_and_open(self, pixels: AnyArray) -> AnyArray:
        from PIL import Image

        file = io.BytesIO()
        image = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0])
        image.save(file, "JPEG", quality=self.quality, subsampling=0)
        return np.asarray(Image.open(file))
