import java.time.Duration;
import java.util.*;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.serialization.*;

/** Uses transactions as an application would, and prints what it saw, a `name=value` a line. */
public class Transactions {
  static String address;

  static KafkaProducer<String, String> producer(String id, String codec, int timeoutMs) {
    Map<String, Object> config = Map.of("bootstrap.servers", address, "transactional.id", id,
        "compression.type", codec, "transaction.timeout.ms", timeoutMs, "batch.size", 1 << 20);
    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    return producer;
  }

  static KafkaConsumer<String, String> consumer(String group) {
    Map<String, Object> config = Map.of("bootstrap.servers", address, "group.id", group, "enable.auto.commit", false,
        "isolation.level", "read_committed", "auto.offset.reset", "earliest", "max.poll.records", 7);
    return new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
  }

  static List<String> read(String topic) {
    var values = new ArrayList<String>();
    try (var consumer = consumer("reader")) {
      var partition = new TopicPartition(topic, 0);
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
      }
    }
    return values;
  }

  /** Each transaction is large enough to take several blocks of any codec. */
  static void writeInEveryCodec() {
    for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
      try (var producer = producer("codecs", codec, 60_000)) {
        for (boolean commit : new boolean[] {false, true}) {
          producer.beginTransaction();
          for (int at = 0; at < 6; at++) {
            producer.send(new ProducerRecord<>("in", "k" + at, (codec + " " + at + " " + commit + ";").repeat(5000)));
          }
          producer.flush();
          if (commit) producer.commitTransaction();
          else producer.abortTransaction();
        }
      }
    }
  }

  /** Every other transaction is aborted, and its input read again from the committed offset. */
  static void transform() {
    var partition = new TopicPartition("in", 0);
    try (var consumer = consumer("transform"); var producer = producer("transform", "lz4", 60_000)) {
      consumer.subscribe(List.of("in"));
      for (int done = 0, round = 0; done < 30; ) {
        var records = consumer.poll(Duration.ofMillis(100));
        if (records.isEmpty()) continue;
        producer.beginTransaction();
        for (var record : records) producer.send(new ProducerRecord<>("out", record.key(), record.value().split(";")[0]));
        producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
        producer.flush();
        if (round++ % 2 == 0) {
          producer.commitTransaction();
          done += records.count();
        } else {
          producer.abortTransaction();
          consumer.seek(partition, consumer.committed(Set.of(partition)).get(partition));
        }
      }
    }
  }

  static String commit(KafkaProducer<String, String> producer) {
    try (producer) {
      producer.commitTransaction();
      return "committed";
    } catch (KafkaException error) {
      return error.getClass().getSimpleName();
    }
  }

  static KafkaProducer<String, String> begin(String id, int timeoutMs, String value) throws InterruptedException, ExecutionException {
    var producer = producer(id, "none", timeoutMs);
    producer.beginTransaction();
    producer.send(new ProducerRecord<>("fenced", value)).get();
    return producer;
  }

  public static void main(String[] args) throws Exception {
    address = args[0];
    writeInEveryCodec();
    transform();
    System.out.println("out=" + String.join(",", read("out")));

    var zombie = begin("shared", 60_000, "zombie");
    var successor = begin("shared", 60_000, "successor");
    System.out.println("zombie=" + commit(zombie));
    System.out.println("successor=" + commit(successor));

    var slow = begin("slow", 2_000, "slow");
    commit(begin("quick", 60_000, "quick"));
    while (!read("fenced").contains("quick")) Thread.sleep(200);
    System.out.println("slow=" + commit(slow));
    System.out.println("fenced=" + String.join(",", read("fenced")));
  }
}
