from cxreport.pages.render import render


def test_users_text_stays_text(tmp_path):
    template = tmp_path / "page.html"
    template.write_text(
        '{% extends "base.html" %}{% block title %}T{% endblock %}{% block main %}{{ text }}{% endblock %}'
    )
    page = render(template, text="<script>alert(1)</script>")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
