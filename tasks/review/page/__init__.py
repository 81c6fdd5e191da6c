"""The review's template, style and scripts, which add to those of `transcriber.render.page`."""
