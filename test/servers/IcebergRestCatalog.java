import jakarta.servlet.http.*;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.iceberg.*;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.*;
import org.apache.iceberg.rest.*;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.*;

/** Iceberg's own REST servlet on a loopback port, and beside it /plan, which plans a scan with Iceberg's library. */
public class IcebergRestCatalog {
  static class LocalFiles implements FileIO {
    public InputFile newInputFile(String location) {
      return Files.localInput(location.replaceFirst("^file:", ""));
    }

    public OutputFile newOutputFile(String location) {
      throw new UnsupportedOperationException();
    }

    public void deleteFile(String location) {
      throw new UnsupportedOperationException();
    }
  }

  public static void main(String[] args) throws Exception {
    var catalog = new InMemoryCatalog();
    catalog.initialize("test", Map.of("warehouse", args[1]));
    var context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    context.addServlet(new ServletHolder(new HttpServlet() {
      protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        var name = request.getParameter("table");
        var metadata = name.startsWith("file:")
            ? TableMetadataParser.read(new LocalFiles(), name)
            : ((BaseTable) catalog.loadTable(TableIdentifier.parse(name))).operations().current();
        var table = new BaseTable(new StaticTableOperations(metadata, new LocalFiles(), null), name);
        var filter = ExpressionParser.fromJson(request.getParameter("filter"), table.schema());
        response.setCharacterEncoding("UTF-8");
        try (var tasks = table.newScan().filter(filter).planFiles()) {
          for (var task : tasks) {
            response.getWriter().println(task.spec().partitionToPath(task.partition()) + " " + task.file().recordCount());
          }
        }
      }
    }), "/plan");
    var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    server.setHandler(context);
    server.start();
  }
}
