import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/** Kafka's own producer and consumer, in the scene that the second argument names. It prints what they saw. */
public class Clients {
  static final PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  static String address;

  public static void main(String[] args) throws Exception {
    address = args[0];
    switch (args[1]) {
      case "codecs" -> codecs(Arrays.copyOfRange(args, 2, args.length));
      case "rebalances" -> { cooperative(); restart(); }
      case "guest" -> guest(Integer.parseInt(args[2]));
      default -> throw new IllegalArgumentException(args[1]);
    }
  }

  /** Each codec names a topic that has records. Reads those, writes them again in that codec, and reads the copies. */
  static void codecs(String[] codecs) throws Exception {
    for (String codec : codecs) {
      Map<String, Object> config = Map.of("bootstrap.servers", address, "compression.type", codec);
      try (var member = new Member(codec, codec, Map.of());
          var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
        until(() -> member.read.size() >= 200);
        for (var record : member.read) producer.send(new ProducerRecord<>("copy-" + codec, record.key(), record.value()));
      }
      try (var member = new Member("copy-" + codec, "copy-" + codec, Map.of())) {
        until(() -> member.read.size() >= 200);
        for (var record : member.read) out.println(codec + "\t" + record.key() + "\t" + record.value());
      }
    }
  }

  static final String STICKY = CooperativeStickyAssignor.class.getName();

  static void cooperative() throws Exception {
    Map<String, String> config = Map.of("partition.assignment.strategy", STICKY);
    try (var first = new Member("cooperative", "t", config)) {
      until(() -> first.held.size() == 4);
      try (var second = new Member("cooperative", "t", config)) {
        until(() -> second.held.size() == 2);
        out.println("second: " + second.changes);
      }
      until(() -> first.held.size() == 4);
      out.println("first: " + first.changes);
    }
  }

  /** The leader of a group of static members restarts. */
  static void restart() throws Exception {
    var leader = new Member("static", "t", Map.of("group.instance.id", "a"));
    until(() -> leader.held.size() == 4);
    try (var other = new Member("static", "t", Map.of("group.instance.id", "b"))) {
      until(() -> leader.held.size() == 2 && other.held.size() == 2);
      var before = Set.copyOf(leader.held);
      leader.close();
      try (var again = new Member("static", "t", Map.of("group.instance.id", "a"))) {
        until(() -> again.held.size() == 2);
        out.println("same partitions: " + again.held.equals(before));
        out.println("same generation: " + (again.generation == leader.generation));
        out.println("other: " + other.changes);
      }
    }
  }

  /** Leads a group that someone else will join, and stays until it has read its share. */
  static void guest(int share) throws Exception {
    try (var member = new Member("shared", "t", Map.of("partition.assignment.strategy", STICKY))) {
      until(() -> member.read.size() >= share);
      out.println(member.changes);
    }
  }

  static void until(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) Thread.sleep(10);
  }

  static class Member implements AutoCloseable, ConsumerRebalanceListener {
    final List<ConsumerRecord<String, String>> read = new CopyOnWriteArrayList<>();
    final Set<TopicPartition> held = ConcurrentHashMap.newKeySet();
    final List<String> changes = new CopyOnWriteArrayList<>();
    final KafkaConsumer<String, String> consumer;
    final Thread thread;
    volatile int generation;
    volatile boolean closing;

    Member(String group, String topic, Map<String, String> more) {
      Map<String, Object> config = new HashMap<>(more);
      config.putAll(Map.of("bootstrap.servers", address, "group.id", group, "auto.offset.reset", "earliest",
          "heartbeat.interval.ms", "100", "fetch.max.wait.ms", "50"));
      consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
      thread = new Thread(() -> {
        consumer.subscribe(List.of(topic), this);
        while (!closing) consumer.poll(Duration.ofMillis(20)).forEach(read::add);
        consumer.commitSync();
        consumer.close();
      });
      thread.setUncaughtExceptionHandler((where, error) -> { error.printStackTrace(); System.exit(1); });
      thread.start();
    }

    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      generation = consumer.groupMetadata().generationId();
      if (!partitions.isEmpty()) changes.add("+" + partitions.size());
      held.addAll(partitions);
    }

    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      changes.add("-" + partitions.size());
      held.removeAll(partitions);
    }

    public void close() throws InterruptedException {
      closing = true;
      thread.join();
    }
  }
}
