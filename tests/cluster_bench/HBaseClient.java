import module java.base;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;

/**
 * Drives Apache HBase through its own client, and a bare file of HDFS. Its argument is the number of rows. run.py
 * describes the commands, which cluster_client.cc also follows.
 */
public final class HBaseClient {
  private static final TableName NAME = TableName.valueOf("bench");
  private static final byte[] FAMILY = {'f'};
  private static final int COLUMNS = 5;
  private static final int VALUE_SIZE = 100;

  private final Configuration configuration = HBaseConfiguration.create();
  private final SplittableRandom seeds = new SplittableRandom(1);
  private final long rows;
  private Connection connection;
  private FSDataOutputStream file;

  private HBaseClient(long rows) {
    this.rows = rows;
  }

  static void main(String[] arguments) throws Exception {
    HBaseClient client = new HBaseClient(Long.parseLong(arguments[0]));
    Scanner in = new Scanner(System.in).useLocale(Locale.ROOT);
    while (in.hasNext()) IO.println(client.follow(in.next(), in));
    System.exit(0);
  }

  private Object follow(String command, Scanner arguments) throws Exception {
    switch (command) {
      case "load":
        return load();
      case "rate":
        return rate(arguments.next(), arguments.nextInt(), arguments.nextDouble());
      case "holder":
        return connection.getRegionLocator(NAME).getRegionLocation(key(0), true).getPort();
      case "flush":
        connection.getAdmin().flush(NAME);
        while (connection.getAdmin().getCompactionState(NAME) != CompactionState.NONE) Thread.sleep(100);
        return "done";
      case "fill":
        Table table = connection.getTable(NAME);
        for (int left = arguments.nextInt(); left > 0; left--) work("put", table, seeds);
        return "done";
      case "await":
        awaitFirstRow();
        return "done";
      default:
        throw new IllegalArgumentException(command);
    }
  }

  private static byte[] key(long row) {
    return HexFormat.of().toHexDigits(row * 0x9E3779B97F4A7C15L).getBytes(StandardCharsets.US_ASCII);
  }

  private static byte[] qualifier(int index) {
    return new byte[] {'q', (byte) ('0' + index)};
  }

  /** Four random bits a byte. */
  private static byte[] newValue(SplittableRandom random) {
    byte[] value = new byte[VALUE_SIZE];
    long bits = 0;
    for (int at = 0; at < value.length; at++, bits >>>= 4) {
      if (at % 16 == 0) bits = random.nextLong();
      value[at] = (byte) ('a' + (bits & 15));
    }
    return value;
  }

  private static long require(boolean holds, long units) {
    if (!holds) throw new IllegalStateException("a wrong answer");
    return units;
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  private double load() throws IOException {
    if (connection == null) {
      connection = ConnectionFactory.createConnection(configuration);
    } else {
      connection.getAdmin().disableTable(NAME);
      connection.getAdmin().deleteTable(NAME);
    }
    ColumnFamilyDescriptor family = ColumnFamilyDescriptorBuilder.newBuilder(FAMILY).setMaxVersions(3).build();
    // A split would leave it compacting, and its cache cold, while it is timed.
    connection.getAdmin()
        .createTable(TableDescriptorBuilder.newBuilder(NAME).setColumnFamily(family).setSplitEnabled(false).build());
    long start = System.nanoTime();
    try (BufferedMutator batches = connection.getBufferedMutator(NAME)) {
      for (long row = 0; row < rows; row++) {
        Put record = new Put(key(row));
        for (int column = 0; column < COLUMNS; column++) record.addColumn(FAMILY, qualifier(column), newValue(seeds));
        batches.mutate(record);
      }
    }
    return rows * COLUMNS / secondsSince(start);
  }

  private double rate(String name, int clients, double seconds) throws Exception {
    if (name.startsWith("hdfs") && file == null) file = FileSystem.get(configuration).create(new Path("/bare"));
    long start = System.nanoTime();
    List<FutureTask<Long>> threads = new ArrayList<>();
    for (int client = 0; client < clients; client++) {
      SplittableRandom random = seeds.split();
      Table table = connection == null ? null : connection.getTable(NAME);
      threads.add(new FutureTask<>(() -> {
        long done = 0;
        while (secondsSince(start) < seconds) done += work(name, table, random);
        return done;
      }));
      new Thread(threads.get(client)).start();
    }
    long done = 0;
    for (FutureTask<Long> thread : threads) done += thread.get();
    return done / secondsSince(start);
  }

  /** Returns how many units of work it has done. */
  private long work(String name, Table table, SplittableRandom random) throws IOException {
    byte[] row = key(random.nextLong(rows));
    byte[] qualifier = qualifier(random.nextInt(COLUMNS));
    switch (name) {
      case "get":
        return require(table.get(new Get(row).addColumn(FAMILY, qualifier)).value().length == VALUE_SIZE, 1);
      case "put", "put-synced":
        Durability durability = name.equals("put") ? Durability.SYNC_WAL : Durability.FSYNC_WAL;
        table.put(new Put(row).addColumn(FAMILY, qualifier, newValue(random)).setDurability(durability));
        return 1;
      case "scan-50":
        return require(countCells(table, new Scan().withStartRow(row).setLimit(50)) >= COLUMNS, 1);
      case "scan-all":
        return require(countCells(table, new Scan()) == rows * COLUMNS, rows * COLUMNS);
      case "hdfs-flush", "hdfs-sync":
        file.write(new byte[150]);
        if (name.equals("hdfs-flush")) file.hflush(); else file.hsync();
        return 1;
      default:
        throw new IllegalArgumentException(name);
    }
  }

  private static long countCells(Table table, Scan scan) throws IOException {
    long cells = 0;
    try (ResultScanner results = table.getScanner(scan)) {
      for (Result result : results) {
        for (Cell cell : result.rawCells()) cells += cell.getValueLength() == VALUE_SIZE ? 1 : 0;
      }
    }
    return cells;
  }

  /** By default the client would wait a minute for a hung server, and up to ten seconds between its tries. */
  private void awaitFirstRow() throws InterruptedException, IOException {
    Configuration hasty = new Configuration(configuration);
    for (String setting : List.of("rpc.timeout", "client.operation.timeout", "client.meta.operation.timeout")) {
      hasty.setInt("hbase." + setting, 500);
    }
    hasty.setInt("hbase.client.retries.number", 0);
    try (Connection asking = ConnectionFactory.createConnection(hasty)) {
      while (true) {
        try {
          require(!asking.getTable(NAME).get(new Get(key(0))).isEmpty(), 1);
          return;
        } catch (IOException notYet) {
          asking.clearRegionLocationCache();
          Thread.sleep(100);
        }
      }
    }
  }
}
