from collections.abc import Iterator

from masklint.rules import Clean, MaskSet, Problem, Rule


class WrongExtension(Rule):
    """A file whose content is not what its extension says.

    ## What it finds
    Masks and images such as a PNG named `.jpg`, unless `masklint fix` kept that name on
    purpose. A name that the hook has kept is reported if the other masks are named `.png`.

    ## Why it matters
    Some decoders trust the extension and fail, and a tool that saves the file again will
    write the named format, which may be lossy.

    ## How to fix it
    Run `masklint fix` for a name that the hook has kept. Otherwise rename the file, or convert it
    to the format that its name promises.
    """

    name = "wrong-extension"
    headline = "{files} {are} not in the format of the extension"
    superseded_by = ("jpeg-artefacts", "not-a-mask")

    def check(self, masks: MaskSet) -> Iterator[Problem]:
        headers = [(sample.path, sample.record.header) for sample in masks.samples]
        headers += [(path, image.header) for path, image in masks.images.items()]
        for path, header in headers:
            if path.lower().endswith(header.traits.extensions):
                continue
            message, details = f"its content is {header.format}", {"format": header.format}
            if not header.kept_name:
                yield Problem(path, message, details)
            elif masks.is_mostly_png and not (
                masks.has_images_names or masks.stored.choice.keep_names
            ):
                message += ", and the other masks are named .png. `masklint fix` renames it"
                yield Problem(path, message, details, edit=Clean())
