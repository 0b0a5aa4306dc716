import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Reads a chain of transforms and its records on each line, and prints a line of what the chain makes of them. */
public class Apply {
  static final ObjectMapper MAPPER = new ObjectMapper();
  static final JsonConverter JSON = new JsonConverter();

  static SchemaAndValue read(JsonNode text) {
    byte[] bytes = text.isNull() ? null : text.asText().getBytes(StandardCharsets.UTF_8);
    SchemaAndValue data = JSON.toConnectData("topic", bytes);
    wrapBytes(data.value());
    return data;
  }

  /** Debezium's connectors hold bytes in a ByteBuffer, which compares and hashes by content. */
  static void wrapBytes(Object value) {
    if (!(value instanceof Struct struct)) return;
    for (Field field : struct.schema().fields()) {
      Object member = struct.getWithoutDefault(field.name());
      if (member instanceof byte[] bytes) struct.put(field, ByteBuffer.wrap(bytes));
      else wrapBytes(member);
    }
  }

  static String write(Schema schema, Object value) {
    byte[] bytes = JSON.fromConnectData("topic", schema, value);
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  static SourceRecord toRecord(JsonNode node) {
    ConnectHeaders headers = new ConnectHeaders();
    for (JsonNode header : node.get("headers")) headers.add(header.get(0).asText(), read(header.get(1)));
    SchemaAndValue key = read(node.get("key"));
    SchemaAndValue value = read(node.get("value"));
    return new SourceRecord(
        null, null, node.get("topic").asText(), null, key.schema(), key.value(), value.schema(), value.value(), null, headers);
  }

  static JsonNode toNode(SourceRecord record) {
    ObjectNode node = MAPPER.createObjectNode();
    node.put("topic", record.topic()).put("partition", record.kafkaPartition()).put("timestamp", record.timestamp());
    node.put("key", write(record.keySchema(), record.key())).put("value", write(record.valueSchema(), record.value()));
    ArrayNode headers = node.putArray("headers");
    for (Header header : record.headers()) headers.addArray().add(header.key()).add(write(header.schema(), header.value()));
    return node;
  }

  @SuppressWarnings("unchecked")
  public static void main(String[] args) throws Exception {
    JSON.configure(Map.of("replace.null.with.default", false), false);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = input.readLine()) != null; ) {
      JsonNode job = MAPPER.readTree(line);
      List<Transformation<SourceRecord>> chain = new ArrayList<>();
      for (JsonNode link : job.get("chain")) {
        var transform = (Transformation<SourceRecord>) Class.forName(link.get(0).asText()).getConstructor().newInstance();
        transform.configure(MAPPER.convertValue(link.get(1), Map.class));
        chain.add(transform);
      }
      ArrayNode results = MAPPER.createArrayNode();
      for (JsonNode node : job.get("records")) {
        SourceRecord record = toRecord(node);
        try {
          for (var transform : chain) if (record != null) record = transform.apply(record);
          results.add(record == null ? null : toNode(record));
        } catch (RuntimeException failure) {
          results.add("failed");
          System.err.println(failure);
        }
      }
      output.println(results);
    }
  }
}
