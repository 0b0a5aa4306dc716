import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.storage.StringConverter;

/**
 * Reads an envelope a line with Kafka's JsonConverter, and prints in base64 what Kafka's converters write for it:
 * JSON with its schema, JSON with numeric decimals, JSON with no schema and defaults for nulls, a string,
 * JSON with its schema and defaults for nulls, and then as a header, JSON and the simple form.
 */
public class Rewrite {
  static JsonConverter json(boolean schemas, String decimals, boolean replaceNull) {
    JsonConverter converter = new JsonConverter();
    converter.configure(
        Map.of("schemas.enable", schemas, "decimal.format", decimals, "replace.null.with.default", replaceNull),
        false);
    return converter;
  }

  static String column(byte[] bytes) {
    return (bytes == null ? "-" : "=" + Base64.getEncoder().encodeToString(bytes)) + " ";
  }

  public static void main(String[] args) throws Exception {
    JsonConverter reader = json(true, "BASE64", false);
    List<Converter> writers =
        List.of(reader, json(true, "NUMERIC", false), json(false, "BASE64", true), new StringConverter(),
            json(true, "BASE64", true));
    JsonConverter jsonHeaders = new JsonConverter();
    jsonHeaders.configure(Map.of("converter.type", "header", "replace.null.with.default", false));
    List<HeaderConverter> headerWriters = List.of(jsonHeaders, new SimpleHeaderConverter());
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      SchemaAndValue data = reader.toConnectData("topic", line.getBytes(StandardCharsets.UTF_8));
      StringBuilder output = new StringBuilder();
      for (var writer : writers) {
        output.append(column(writer.fromConnectData("topic", data.schema(), data.value())));
      }
      for (var writer : headerWriters) {
        output.append(column(writer.fromConnectHeader("topic", "name", data.schema(), data.value())));
      }
      System.out.println(output);
    }
  }
}
