"""A scene as SVG."""

import cmath
import math
from html import escape

from domino_env.render.picture import HEIGHT, WIDTH, Patch, Shape, shapes_of
from domino_env.render.scene import Scene
from domino_env.render.words import caption


def svg_of(scene: Scene) -> str:
    """A whole SVG document, which shrinks to fit a notebook's cell."""
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="720" '
        'style="max-width:100%;height:auto" font-family="system-ui,sans-serif" role="img">'
    )
    title = f"<title>{escape(caption(scene))}</title>"
    return "\n".join([opening, title, *map(_element, shapes_of(scene)), "</svg>"])


def _element(shape: Shape) -> str:
    if isinstance(shape, Patch):
        box, angle = shape.box, math.degrees(cmath.phase(shape.turn))
        turn = f' transform="rotate({angle:.1f} {box.centre.real:.1f} {box.centre.imag:.1f})"'
        return (
            f'<rect x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="{shape.radius:.1f}" fill="{shape.colour}"'
            f"{turn if angle else ''}/>"
        )
    return (
        f'<text x="{shape.at.real:.1f}" y="{shape.at.imag:.1f}" font-size="{shape.size}" '
        f'fill="{shape.colour}" text-anchor="{shape.anchor}" '
        f'dominant-baseline="central" xml:space="preserve">{escape(shape.text)}</text>'
    )
