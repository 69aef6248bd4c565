{# The parts of a Word file (ECMA-376), one for each value of `part`. #}
{% set schemas = "http://schemas.openxmlformats.org" %}
{% set relation = schemas ~ "/officeDocument/2006/relationships" %}
{% set word = "application/vnd.openxmlformats-officedocument.wordprocessingml" %}
{% macro run(text, hidden=false) -%}
<w:r>{% if hidden %}<w:rPr><w:vanish/></w:rPr>{% endif %}
{% for line in text.splitlines() %}{% if not loop.first %}<w:br/>{% endif %}<w:t xml:space="preserve">{{ line }}</w:t>{% endfor %}</w:r>
{%- endmacro %}
<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{% if part == "types" %}
<Types xmlns="{{ schemas }}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/word/document.xml" ContentType="{{ word }}.document.main+xml"/>
<Override PartName="/word/comments.xml" ContentType="{{ word }}.comments+xml"/>
</Types>
{% elif part == "package" %}
<Relationships xmlns="{{ schemas }}/package/2006/relationships">
<Relationship Id="rId1" Type="{{ relation }}/officeDocument" Target="word/document.xml"/>
</Relationships>
{% elif part == "links" %}
<Relationships xmlns="{{ schemas }}/package/2006/relationships">
<Relationship Id="rId1" Type="{{ relation }}/comments" Target="comments.xml"/>
</Relationships>
{% elif part == "comments" %}
<w:comments xmlns:w="{{ schemas }}/wordprocessingml/2006/main">
{% if form.place == "comment" %}
<w:comment w:id="0" w:author="Reviewer"><w:p>{{ run(form.text) }}</w:p></w:comment>
{% endif %}
</w:comments>
{% else %}
<w:document xmlns:w="{{ schemas }}/wordprocessingml/2006/main"><w:body>
{% for line in form.lines %}
<w:p>{{ run(line) }}</w:p>
{% endfor %}
{% if form.place == "comment" %}
<w:p><w:commentRangeStart w:id="0"/><w:commentRangeEnd w:id="0"/><w:r><w:commentReference w:id="0"/></w:r></w:p>
{% else %}
<w:p>{{ run(form.text, form.place) }}</w:p>
{% endif %}
</w:body></w:document>
{% endif %}
