"""A scene as pixels, and scenes as an animated GIF."""

import functools
import io
from collections.abc import Iterable, Iterator

from PIL import Image, ImageDraw, ImageFont

from domino_env.render.geometry import EAST
from domino_env.render.picture import HEIGHT, WIDTH, Label, Patch, shapes_of
from domino_env.render.scene import Scene

_OVERSAMPLING = 3  # Pillow does not smooth edges, so draw large and shrink
_BEATS_AT_ROUND_END = 5
_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}

_font = functools.cache(ImageFont.load_default)


def image_of(scene: Scene) -> Image.Image:
    """An RGB image, always of the same size."""
    scale = _OVERSAMPLING
    image = Image.new("RGB", (WIDTH * scale, HEIGHT * scale))
    pen = ImageDraw.Draw(image)
    for shape in shapes_of(scene):
        if isinstance(shape, Label):
            at = shape.at.real * scale, shape.at.imag * scale
            pen.text(
                at, shape.text, shape.colour, _font(shape.size * scale), _ANCHORS[shape.anchor]
            )
        elif shape.turn == EAST:
            corners = [round(edge * scale) for edge in shape.box]
            pen.rounded_rectangle(corners, round(shape.radius * scale), shape.colour)
        else:
            pen.polygon([(at.real * scale, at.imag * scale) for at in _rim(shape)], shape.colour)
    return image.reduce(scale)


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
