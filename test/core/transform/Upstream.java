import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.text.SimpleDateFormat;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.*;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/** Answers a JSON question a line with what Kafka's transforms and Java's patterns do, or with "error". */
@SuppressWarnings({"unchecked", "rawtypes"})
public class Upstream {
  static final ObjectMapper JSON = new ObjectMapper();
  static final JsonConverter CONVERTER = new JsonConverter();

  public static void main(String[] args) throws Exception {
    CONVERTER.configure(Map.of("replace.null.with.default", false), false);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    for (String line; (line = input.readLine()) != null; ) {
      JsonNode question = JSON.readTree(line);
      // Outside the try: a record that cannot be read is a fault of the test.
      ConnectRecord record = question.has("record") ? record(question.get("record")) : null;
      Object answer;
      try {
        answer = record != null ? step(question, record) : question.has("regex") ? regex(question) : date(question);
      } catch (RuntimeException | java.text.ParseException error) {
        answer = "error";
      }
      output.println(JSON.writeValueAsString(answer));
    }
    output.flush();
  }

  static Object regex(JsonNode question) {
    Matcher matcher = Pattern.compile(question.get("regex").asText()).matcher(question.get("text").asText());
    List<String> groups = new ArrayList<>();
    if (matcher.matches()) for (int i = 0; i <= matcher.groupCount(); i++) groups.add(matcher.group(i));
    String replacement = question.get("replacement").asText();
    return List.of(groups, matcher.replaceFirst(replacement), matcher.replaceAll(replacement));
  }

  static Object date(JsonNode question) throws java.text.ParseException {
    var format = new SimpleDateFormat(question.get("format").asText());
    format.setTimeZone(TimeZone.getTimeZone("UTC"));
    if (question.has("text")) return format.parse(question.get("text").asText()).getTime();
    return format.format(new java.util.Date(question.get("ms").asLong()));
  }

  static SchemaAndValue data(JsonNode envelope) {
    return CONVERTER.toConnectData("", envelope.isNull() ? null : envelope.asText().getBytes(StandardCharsets.UTF_8));
  }

  static ConnectRecord record(JsonNode json) {
    SchemaAndValue key = data(json.get("key")), value = data(json.get("value"));
    var headers = new ConnectHeaders();
    for (JsonNode header : json.get("headers")) headers.add(header.get("key").asText(), data(header.get("value")));
    String topic = json.get("topic").asText();
    if (!json.has("offset")) {
      return new SourceRecord(null, null, topic, null, key.schema(), key.value(), value.schema(), value.value(), null, headers);
    }
    return new SinkRecord(topic, json.get("partition").asInt(), key.schema(), key.value(), value.schema(), value.value(),
        json.get("offset").asLong(), json.get("timestamp").asLong(), TimestampType.CREATE_TIME, headers);
  }

  static Object step(JsonNode question, ConnectRecord record) throws ReflectiveOperationException {
    Object step = Class.forName(question.get("type").asText()).getConstructor().newInstance();
    ((org.apache.kafka.common.Configurable) step).configure(JSON.convertValue(question.get("config"), Map.class));
    if (step instanceof Predicate predicate) return predicate.test(record);
    ConnectRecord<?> result = ((Transformation) step).apply(record);
    if (result == null) return null;
    List<Object> headers = new ArrayList<>();
    for (var header : result.headers()) {
      headers.add(object("key", header.key(), "schema", schema(header.schema()), "value", value(header.schema(), header.value())));
    }
    return object("topic", result.topic(), "partition", result.kafkaPartition(), "timestamp", result.timestamp(),
        "keySchema", schema(result.keySchema()), "key", value(result.keySchema(), result.key()),
        "valueSchema", schema(result.valueSchema()), "value", value(result.valueSchema(), result.value()),
        "headers", headers);
  }

  /** From names and values in turn, without the nulls. */
  static Map<String, Object> object(Object... parts) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < parts.length; i += 2) if (parts[i + 1] != null) object.put((String) parts[i], parts[i + 1]);
    return object;
  }

  static Object schema(Schema schema) {
    if (schema == null) return null;
    var type = schema.type();
    return object("type", type.getName(), "optional", schema.isOptional() ? true : null, "name", schema.name(),
        "version", schema.version(), "doc", schema.doc(), "parameters", schema.parameters(),
        "defaultValue", value(schema, schema.defaultValue()),
        "items", type == Schema.Type.ARRAY ? schema(schema.valueSchema()) : null,
        "keys", type == Schema.Type.MAP ? schema(schema.keySchema()) : null,
        "values", type == Schema.Type.MAP ? schema(schema.valueSchema()) : null,
        "fields", type != Schema.Type.STRUCT ? null
            : schema.fields().stream().map(field -> object("name", field.name(), "schema", schema(field.schema()))).toList());
  }

  static Object value(Schema schema, Object value) {
    if (value instanceof Struct struct) {
      Map<String, Object> fields = new LinkedHashMap<>();
      for (Field field : struct.schema().fields()) fields.put(field.name(), value(field.schema(), struct.getWithoutDefault(field.name())));
      return fields;
    }
    if (value instanceof Map<?, ?> map) {
      Map<String, Object> entries = new LinkedHashMap<>();
      map.forEach((key, item) -> entries.put(key.toString(), value(schema == null ? null : schema.valueSchema(), item)));
      return entries;
    }
    if (value instanceof List<?> list) return list.stream().map(item -> value(schema == null ? null : schema.valueSchema(), item)).toList();
    if (value instanceof java.util.Date date) {
      boolean isDate = schema != null && org.apache.kafka.connect.data.Date.LOGICAL_NAME.equals(schema.name());
      return isDate ? date.getTime() / 86_400_000 : date.getTime();
    }
    if (value instanceof BigDecimal decimal) return "decimal " + decimal.toPlainString();
    if (value instanceof byte[] bytes) return "bytes " + Base64.getEncoder().encodeToString(bytes);
    if (value instanceof Float number && schema != null) return number.doubleValue();
    return value;
  }
}
