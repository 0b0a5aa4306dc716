import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/**
 * Reads a schema and a body a line, both in base64. Prints the schema as Java spells it, and the value written
 * again: plainly, and in blocks that give their size.
 */
public class Avro {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] parts = line.split(" ", -1);
      String text = new String(Base64.getDecoder().decode(parts[0]), StandardCharsets.UTF_8);
      Schema schema = new Schema.Parser().setValidateDefaults(true).parse(text);
      var decoder = DecoderFactory.get().binaryDecoder(Base64.getDecoder().decode(parts[1]), null);
      Object value = new GenericDatumReader<>(schema).read(null, decoder);
      if (!decoder.isEnd()) throw new IllegalStateException("Bytes are left over for " + text);
      var output = new StringBuilder(Base64.getEncoder().encodeToString(schema.toString().getBytes(StandardCharsets.UTF_8)));
      for (boolean inBlocks : new boolean[] {false, true}) {
        var bytes = new ByteArrayOutputStream();
        EncoderFactory factory = EncoderFactory.get();
        Encoder encoder = inBlocks ? factory.blockingBinaryEncoder(bytes, null) : factory.binaryEncoder(bytes, null);
        new GenericDatumWriter<>(schema).write(value, encoder);
        encoder.flush();
        output.append(' ').append(Base64.getEncoder().encodeToString(bytes.toByteArray()));
      }
      System.out.println(output);
    }
  }
}
