"""A scene as pixels, and scenes as an animated GIF.

Pillow does not smooth edges, so each shape is drawn large and shrunk. That is slow, but most shapes
recur from frame to frame, so each is drawn once as a stamp, and put down at the nearest pixel.
"""

import functools
import io
import math
from collections.abc import Iterable, Iterator

from PIL import Image, ImageDraw, ImageFont

from domino_env.render.picture import (
    BACKDROP,
    EAST,
    HEIGHT,
    WIDTH,
    Box,
    Domino,
    Label,
    Patch,
    Shape,
    shapes_of,
)
from domino_env.render.scene import Scene

_OVERSAMPLING = 3
_BEATS_AT_ROUND_END = 5
_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}

_font = functools.cache(ImageFont.load_default)


def image_of(scene: Scene) -> Image.Image:
    """An RGB image, always of the same size."""
    return _stamped(_backdrop().copy(), shapes_of(scene))


@functools.cache
def _backdrop() -> Image.Image:
    return _stamped(Image.new("RGB", (WIDTH, HEIGHT)), BACKDROP)


def _stamped(image: Image.Image, shapes: Iterable[Shape]) -> Image.Image:
    for shape in shapes:
        if isinstance(shape, Patch):
            at, box = shape.box.centre, shape.box
            x, y = round(box.width / 2, 1), round(box.height / 2, 1)
            stamp, left, top = _stamp(Patch(Box(-x, -y, x, y), *shape[1:]))
        else:
            at, (stamp, left, top) = shape.at, _stamp(shape._replace(at=0j))
        image.paste(stamp, (round(at.real) + left, round(at.imag) + top), stamp)
    return image


@functools.lru_cache(maxsize=1024)
def _stamp(shape: Shape) -> tuple[Image.Image, int, int]:
    """A shape that lies at 0, drawn on a clear ground, and the left and top edges of that."""
    scale, parts = _OVERSAMPLING, list(shape.parts()) if isinstance(shape, Domino) else [shape]
    if isinstance(body := parts[0], Label):
        scale = 1  # letters come smooth
        box = Box(*_font(body.size).getbbox(body.text, anchor=_ANCHORS[body.anchor]))
    else:
        box = Box.around(_rim(body), 0)
    left, top = math.floor(box.left), math.floor(box.top)
    size = scale * (math.ceil(box.right) - left + 1), scale * (math.ceil(box.bottom) - top + 1)
    image = Image.new("RGBA", size, f"{body.colour}00")
    pen, corner = ImageDraw.Draw(image), complex(left, top)
    for part in parts:
        if isinstance(part, Label):
            at, font = (part.at - corner) * scale, _font(part.size * scale)
            pen.text((at.real, at.imag), part.text, part.colour, font, _ANCHORS[part.anchor])
        elif part.turn == EAST:
            edges = [
                round((edge - by) * scale)
                for edge, by in zip(part.box, (left, top) * 2, strict=True)
            ]
            pen.rounded_rectangle(edges, round(part.radius * scale), part.colour)
        else:
            points = ((point - corner) * scale for point in _rim(part))
            pen.polygon([(point.real, point.imag) for point in points], part.colour)
    return image.reduce(scale), left, top


def _rim(patch: Patch) -> Iterator[complex]:
    """Points round a patch, because Pillow cannot turn a rectangle."""
    box, radius = patch.box, patch.radius
    x, y = box.width / 2 - radius, box.height / 2 - radius
    for quarter, pivot in enumerate(map(complex, (x, -x, -x, x), (y, y, -y, -y))):
        for step in range(5):
            yield box.centre + patch.turn * (pivot + radius * 1j ** (quarter + step / 4))


def gif_of(scenes: Iterable[Scene], seconds: float) -> bytes:
    """A looping GIF that shows each scene for `seconds`, and lingers where a round ends."""

    def frames() -> Iterator[Image.Image]:
        for scene in scenes:
            frame = image_of(scene).quantize(method=Image.Quantize.FASTOCTREE)
            frame.info["duration"] = 1000 * seconds * (_BEATS_AT_ROUND_END if scene.result else 1)
            yield frame

    file, rest = io.BytesIO(), frames()
    next(rest).save(file, "GIF", save_all=True, append_images=rest, loop=0)
    return file.getvalue()
