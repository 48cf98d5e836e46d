"""A scene as SVG."""

from html import escape

from domino_env.render.picture import HEIGHT, WIDTH, Patch, Shape, shapes_of
from domino_env.render.scene import Scene


def svg_of(scene: Scene) -> str:
    """A whole SVG document, which shrinks to fit a notebook's cell."""
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="720" '
        'style="max-width:100%;height:auto" font-family="system-ui,sans-serif" role="img">'
    )
    title = f"<title>{escape(scene.caption())}</title>"
    return "\n".join([opening, title, *map(_element, shapes_of(scene)), "</svg>"])


def _element(shape: Shape) -> str:
    if isinstance(shape, Patch):
        box = shape.box
        return (
            f'<rect x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="{shape.radius:.1f}" fill="{shape.colour}"/>'
        )
    return (
        f'<text x="{shape.at.real:.1f}" y="{shape.at.imag:.1f}" font-size="{shape.size}" '
        f'fill="{shape.colour}" text-anchor="{"end" if shape.ends_there else "start"}" '
        f'dominant-baseline="central" xml:space="preserve">{escape(shape.text)}</text>'
    )
