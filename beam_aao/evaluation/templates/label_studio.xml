{% macro choices(name, values, to_name, labels) -%}
  <View visibleWhen="region-selected" whenTagName="{{ 'span' if to_name == 'text' else 'sentence' }}" whenLabelValue="{{ labels | join(',') }}">
    <Header value="{{ name }}" size="5"/>
    <Choices name="{{ name }}" toName="{{ to_name }}" perRegion="true" showInline="true">
      {% for value in values %}<Choice value="{{ value }}"/>{% endfor %}
    </Choices>
  </View>
{%- endmacro -%}
<View>
  <Choices name="narrative" toName="text" showInline="true">
    <Choice value="narrative"/><Choice value="other"/>
  </Choices>
  <Header value="Spans. Draw a relation from a cause to its effect, from an agent to its event, and from an unspecific span to its antecedent." size="5"/>
  <Labels name="span" toName="text">
    <Label value="AGENT" background="#999999"/><Label value="ACTION" background="#56b4e9"/><Label value="OUTCOME" background="#e69f00"/>
  </Labels>
  <Text name="text" value="$text"/>
  {% for name, values in span_labels.items() -%}
  {{ choices(name, values, "text", span_types[name]) }}
  {% endfor -%}
  {{ choices("antecedent", ["unresolved"], "text", ["ACTION", "OUTCOME"]) }}
  <Header value="Sentences. Select one to see its labels." size="5"/>
  <Labels name="sentence" toName="sentences"><Label value="SENTENCE" background="#009e73"/></Labels>
  <Text name="sentences" value="$text"/>
  {% for name, values in segment_labels.items() -%}
  {{ choices(name, values, "sentences", ["SENTENCE"]) }}
  {% endfor -%}
</View>
