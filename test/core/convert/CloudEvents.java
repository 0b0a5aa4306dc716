import io.debezium.converters.CloudEventsConverter;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;

/** Reads lines of `key=value,... TAB change event`, and prints what Debezium's converter makes of each. */
public class CloudEvents {
  public static void main(String[] args) throws Exception {
    JsonConverter reader = new JsonConverter();
    reader.configure(Map.of(), false);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] parts = line.split("\t");
      Map<String, String> config = new HashMap<>();
      for (String pair : parts[0].split(",")) config.put(pair.split("=")[0], pair.split("=")[1]);
      CloudEventsConverter converter = new CloudEventsConverter();
      converter.configure(config, false);
      var change = reader.toConnectData("t", parts[1].getBytes(StandardCharsets.UTF_8));
      byte[] event = converter.fromConnectData("t", change.schema(), change.value());
      System.out.println(new String(event, StandardCharsets.UTF_8));
    }
  }
}
