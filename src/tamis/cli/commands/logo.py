"""`tamis logo`: hmmlogo's table, or the picture that it describes."""

import click

from tamis.cli.options import output_option
from tamis.formats.profiles import read_profile
from tamis.formats.streams import format_suffix, open_output
from tamis.plots.figure import IMAGE_FORMATS, save_figure

# These are refused, and not given the table.
_OTHER_PICTURES = ("jpg", "jpeg", "gif", "tif", "tiff", "webp", "eps", "ps")


@click.command()
@click.argument("profile_path", metavar="PROFILE")
@output_option
@click.option(
    "--format",
    type=click.Choice(["text", *IMAGE_FORMATS], case_sensitive=False),
    help="A picture, or hmmlogo's table.  [default: by the suffix of -o, else text]",
)
@click.option(
    "--height_relent_all",
    "information",
    is_flag=True,
    help="All letters share a node's relative entropy (default).",
)
@click.option(
    "--height_relent_abovebg",
    "above_background",
    is_flag=True,
    help="Only letters above their background frequency share it.",
)
@click.option("--height_score", "score", is_flag=True, help="A letter's height is its score.")
@click.option("--no_indel", is_flag=True, help="Leave out occupancy and insertions.")
@click.option("--nodes", type=(int, int), metavar="FIRST LAST", help="Show only these nodes.")
def command(
    profile_path: str,
    output: str,
    format: str | None,
    information: bool,
    above_background: bool,
    score: bool,
    no_indel: bool,
    nodes: tuple[int, int] | None,
) -> None:
    """Draw a profile's logo, or tabulate it."""
    from tamis.formats import logo_table
    from tamis.plan7.logo import Logo
    from tamis.plots.logo import draw_logo

    if information + above_background + score > 1:
        raise click.UsageError("only one --height flag can be used")
    profile = read_profile(profile_path)
    logo = Logo.of(
        profile, "score" if score else "above-background" if above_background else "information"
    )
    shown = logo.node_range(nodes)
    is_picture = format_suffix(output) in (*IMAGE_FORMATS, *_OTHER_PICTURES)
    if format == "text" or not (format or is_picture):
        with open_output(output, inputs=[profile_path]) as file:
            logo_table.write(logo, file, shown, indels=not no_indel)
    else:
        figure = draw_logo(logo, shown, indels=not no_indel)
        save_figure(figure, output, format=format, inputs=[profile_path])
