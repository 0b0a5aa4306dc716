import kafka.server.KafkaConfig;
import org.apache.kafka.storage.internals.log.LogConfig;

/** Prints Kafka's public topic keys on one line, and its broker keys on the next. */
public class KafkaKeys {
  public static void main(String[] args) {
    for (var keys : java.util.List.of(LogConfig.configKeys(), KafkaConfig.configDef().configKeys())) {
      System.out.println(String.join(" ", keys.values().stream().filter(key -> !key.internalConfig).map(key -> key.name).toList()));
    }
  }
}
