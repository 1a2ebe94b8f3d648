"""Typeset display in Jupyter."""


class Displayable:
    def _repr_markdown_(self) -> str:
        # The one import against the layers: Jupyter asks the object itself.
        from exactdp.report.render import notebook_markdown

        return notebook_markdown(self)
