import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** Formats a name node and runs it beside one data node. Each argument is a Hadoop setting, as key=value. */
public class SingleNodeHdfs {
  public static void main(String[] settings) throws Exception {
    Configuration config = new HdfsConfiguration();
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      config.set(pair[0], pair[1]);
    }
    DefaultMetricsSystem.setMiniClusterMode(true);
    NameNode.format(config);
    NameNode nameNode = NameNode.createNameNode(new String[0], config);
    DataNode.createDataNode(new String[0], config);
    nameNode.join();
  }
}
