import module java.base;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.security.access.AccessControlClient;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Shares HBase with a mount, through HBase's own client. It reads a command a line, COMMAND TABLE ARGUMENT..., with each
 * argument in hexadecimal behind an x, and answers with a line. other_application.py is its other half.
 */
public final class OtherApplication {
  private static final HexFormat HEX = HexFormat.of();

  private final Connection connection;
  private final Admin admin;
  private final AtomicBoolean watching = new AtomicBoolean();
  private FutureTask<String> watcher;
  private Iterator<String> words;

  private OtherApplication() throws Exception {
    Configuration configuration = HBaseConfiguration.create();
    configuration.setInt("hbase.client.scanner.timeout.period", 120_000);
    connection = ConnectionFactory.createConnection(configuration);
    admin = connection.getAdmin();
  }

  static void main() throws Exception {
    OtherApplication application = new OtherApplication();
    for (String line = IO.readln(); line != null; line = IO.readln()) {
      try {
        IO.println("ok " + application.follow(line));
      } catch (Throwable failure) {
        IO.println("failed " + failure.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private byte[] bytes() {
    return HEX.parseHex(words.next().substring(1));
  }

  private String text() {
    return Bytes.toString(bytes());
  }

  private long number() {
    return Long.parseLong(text());
  }

  private Object follow(String line) throws Throwable {
    words = Arrays.asList(line.split(" ")).iterator();
    String command = words.next();
    TableName name = TableName.valueOf(words.next());
    Table table = connection.getTable(name);
    switch (command) {
      case "create" -> create(name);
      case "put" -> table.put(new Put(bytes()).addColumn(bytes(), bytes(), number(), bytes()));
      case "delete" -> table.delete(new Delete(bytes()).addColumns(bytes(), bytes(), number()));
      case "delete_family" -> table.delete(new Delete(bytes()).addFamily(bytes(), number()));
      case "fill" -> fill(name, number(), number(), (int) number());
      case "flush" -> admin.flush(name);
      case "disable" -> admin.disableTable(name);
      case "drop" -> admin.deleteTable(name);
      case "split" -> split(name, bytes());
      case "move" -> move(name, bytes(), number());
      case "grant" -> AccessControlClient.grant(connection, name, text(), null, null, new Permission(bytes()).getActions());
      case "watch" -> watch(table, new Get(bytes()).addColumn(bytes(), bytes()));
      default -> {
        return answer(command, name, table);
      }
    }
    return "";
  }

  private Object answer(String command, TableName name, Table table) throws Exception {
    return switch (command) {
      case "increment" -> table.incrementColumnValue(bytes(), bytes(), bytes(), number());
      case "cells" -> cells(table);
      case "exists" -> admin.tableExists(name);
      case "family" -> admin.getDescriptor(name).getColumnFamily(bytes());
      case "evict" -> admin.clearBlockCache(name).getEvictedBlocks();
      case "rows_read" -> metrics(name).stream().mapToLong(it -> it.getReadRequestCount() + it.getFilteredReadRequestCount()).sum();
      case "open_files" -> metrics(name).stream().mapToLong(RegionMetrics::getStoreRefCount).sum();
      case "watched" -> {
        watching.set(false);
        yield watcher.get();
      }
      default -> throw new IllegalArgumentException(command);
    };
  }

  /** Each family is NAME, or NAME,SETTING=VALUE,... */
  private void create(TableName name) throws Exception {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    while (words.hasNext()) {
      String[] parts = text().split("[,=]");
      ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(parts[0]));
      for (int at = 1; at < parts.length; at += 2) family.setValue(parts[at], parts[at + 1]);
      table.setColumnFamily(family.build());
    }
    admin.createTable(table.build());
  }

  /** Each value is its row and qualifier, over and over. */
  private void fill(TableName name, long rows, long columns, int size) throws Exception {
    try (BufferedMutator batches = connection.getBufferedMutator(name)) {
      for (long row = 0; row < rows; row++) {
        String key = String.format("r%06d", row);
        Put put = new Put(Bytes.toBytes(key));
        for (long column = 0; column < columns; column++) {
          String qualifier = String.format("q%05d", column);
          String value = (key + qualifier).repeat(size / key.length() + 1).substring(0, size);
          put.addColumn(Bytes.toBytes("f"), Bytes.toBytes(qualifier), Bytes.toBytes(value));
        }
        batches.mutate(put);
      }
    }
  }

  private static String cells(Table table) throws Exception {
    StringBuilder out = new StringBuilder();
    try (ResultScanner rows = table.getScanner(new Scan().readAllVersions())) {
      for (Result row : rows) {
        for (Cell cell : row.rawCells()) {
          out.append(String.join(",", HEX.formatHex(CellUtil.cloneRow(cell)), HEX.formatHex(CellUtil.cloneFamily(cell)),
              HEX.formatHex(CellUtil.cloneQualifier(cell)), Long.toString(cell.getTimestamp()),
              HEX.formatHex(CellUtil.cloneValue(cell)))).append(' ');
        }
      }
    }
    return out.toString();
  }

  private HRegionLocation locate(TableName name, byte[] row) throws Exception {
    return connection.getRegionLocator(name).getRegionLocation(row, true);
  }

  private void split(TableName name, byte[] row) throws Exception {
    admin.splitRegionAsync(locate(name, row).getRegion().getRegionName(), row).get();
  }

  private void move(TableName name, byte[] row, long port) throws Exception {
    ServerName target = admin.getRegionServers().stream().filter(it -> it.getPort() == port).findAny().orElseThrow();
    admin.move(locate(name, row).getRegion().getEncodedNameAsBytes(), target);
    while (locate(name, row).getPort() != port) Thread.sleep(50);
  }

  private List<RegionMetrics> metrics(TableName name) throws Exception {
    List<RegionMetrics> all = new ArrayList<>();
    for (ServerName server : admin.getRegionServers()) all.addAll(admin.getRegionMetrics(server, name));
    return all;
  }

  /** Reads a cell over and over, and notes each value that differs from the one before, or "absent". */
  private void watch(Table table, Get get) {
    watching.set(true);
    watcher = new FutureTask<>(() -> {
      List<String> seen = new ArrayList<>();
      for (boolean last = false; !last; ) {
        last = !watching.get();
        byte[] value = table.get(get).value();
        String word = value == null ? "absent" : "x" + HEX.formatHex(value);
        if (seen.isEmpty() || !seen.getLast().equals(word)) seen.add(word);
      }
      return String.join(" ", seen);
    });
    new Thread(watcher).start();
  }
}
