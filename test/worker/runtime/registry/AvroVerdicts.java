import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** For each line of a reader, a tab and a writer, prints Avro's verdict, a tab and the reader as Avro writes it. */
public class AvroVerdicts {
  static Schema parse(String text) {
    return new Schema.Parser().setValidateDefaults(false).parse(text);
  }

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] pair = line.split("\t");
      try {
        Schema reader = parse(pair[0]);
        System.out.println(SchemaCompatibility.checkReaderWriterCompatibility(reader, parse(pair[1])).getType() + "\t" + reader);
      } catch (RuntimeException refusal) {
        System.out.println("INVALID");
      }
    }
  }
}
