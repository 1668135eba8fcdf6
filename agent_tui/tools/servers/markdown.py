"""A web page as Markdown. It runs in a child, so it imports nothing of ours."""


def to_markdown(html: str, url: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        base_url=url,
        compact_tables=True,
        extract_metadata=False,
        inline_data_media="alt_text_only",
        preprocessing=PreprocessingOptions(remove_forms=False),  # some sites are one big form
    )
    return convert(html, options).content or ""
