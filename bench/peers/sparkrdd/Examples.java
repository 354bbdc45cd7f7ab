import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringTokenizer;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The programs in examples/, on Spark's RDD API. The clock starts once Spark has run a job. */
public final class Examples {
  private static final int FEATURES = 10;
  private static final int ROUNDS = 10;
  private static final long PAUSE_SECONDS = 30 * 60;

  private Examples() {}

  /** Runs the program that args names on the folders IN and OUT. */
  public static void main(String[] args) throws IOException {
    String in = System.getenv("IN");
    String out = System.getenv("OUT");
    SparkConf conf =
        new SparkConf()
            .setAppName(args[0])
            .setMaster("local[*]")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.local.dir", System.getenv("TMPDIR"))
            .set("spark.ui.enabled", "false")
            .registerKryoClasses(new Class<?>[] {double[].class, long[].class});
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      spark.parallelize(List.of(1, 2)).mapToPair(n -> new Tuple2<>(n, n)).reduceByKey(Integer::sum).count();
      long start = System.nanoTime();
      JavaRDD<String> lines =
          switch (args[0]) {
            case "wordcount" -> wordcount(spark.textFile(in));
            case "logistic" -> spark.parallelize(logistic(spark.textFile(in)), 1);
            case "pagerank" -> pagerank(spark.textFile(in));
            case "sessions" -> sessions(spark.textFile(in));
            case "customsource" -> customsource(new Readings(spark.sc(), in).toJavaRDD());
            default -> throw new IllegalArgumentException(args[0]);
          };
      lines.saveAsTextFile(out);
      Files.writeString(Path.of(System.getenv("CLOCK")), (System.nanoTime() - start) + "ns");
    }
  }

  private static JavaRDD<String> wordcount(JavaRDD<String> lines) {
    return lines
        .flatMap(line -> new StringTokenizer(line).asIterator())
        .mapToPair(word -> new Tuple2<>((String) word, 1))
        .reduceByKey(Integer::sum)
        .map(count -> count._1() + "\t" + count._2());
  }

  /** A point is its label and then its features, in one array. */
  private static List<String> logistic(JavaRDD<String> lines) {
    JavaRDD<double[]> points = lines.map(Examples::parsePoint).cache();
    long count = points.count();
    double[] weights = new double[FEATURES];
    for (int round = 0; round < ROUNDS; round++) {
      double[] current = weights.clone();
      double[] gradient =
          points.aggregate(new double[FEATURES], (sum, point) -> addGradient(sum, point, current), Examples::add);
      Arrays.setAll(weights, i -> current[i] - gradient[i] / count);
    }
    return IntStream.range(0, FEATURES).mapToObj(i -> i + "\t" + sixPlaces(weights[i])).toList();
  }

  private static double[] parsePoint(String line) {
    StringTokenizer fields = new StringTokenizer(line);
    double[] point = new double[1 + FEATURES];
    Arrays.setAll(point, i -> Double.parseDouble(fields.nextToken()));
    return point;
  }

  private static double[] addGradient(double[] sum, double[] point, double[] weights) {
    double dot = 0;
    for (int i = 0; i < FEATURES; i++) {
      dot += weights[i] * point[1 + i];
    }
    double miss = 1 / (1 + Math.exp(-dot)) - point[0];
    for (int i = 0; i < FEATURES; i++) {
      sum[i] += miss * point[1 + i];
    }
    return sum;
  }

  private static double[] add(double[] sum, double[] other) {
    Arrays.setAll(sum, i -> sum[i] + other[i]);
    return sum;
  }

  private static JavaRDD<String> pagerank(JavaRDD<String> lines) {
    JavaPairRDD<Long, long[]> links =
        lines
            .mapToPair(Examples::parseLink)
            .groupByKey(lines.context().defaultParallelism())
            .mapValues(Examples::toArray)
            .cache();
    JavaPairRDD<Long, Double> ranks = links.mapValues(targets -> 1.0);
    for (int round = 0; round < ROUNDS; round++) {
      ranks =
          links
              .join(ranks)
              .values()
              .flatMapToPair(page -> shares(page._1(), page._2()).iterator())
              .reduceByKey(links.partitioner().get(), Double::sum)
              .mapValues(sum -> 0.15 + 0.85 * sum);
    }
    return ranks.map(rank -> rank._1() + "\t" + sixPlaces(rank._2()));
  }

  private static Tuple2<Long, Long> parseLink(String line) {
    int tab = line.indexOf('\t');
    return new Tuple2<>(Long.parseLong(line, 0, tab, 10), Long.parseLong(line, tab + 1, line.length(), 10));
  }

  private static List<Tuple2<Long, Double>> shares(long[] targets, double rank) {
    List<Tuple2<Long, Double>> shares = new ArrayList<>(targets.length);
    Double share = rank / targets.length;
    for (long target : targets) {
      shares.add(new Tuple2<>(target, share));
    }
    return shares;
  }

  private static JavaRDD<String> sessions(JavaRDD<String> lines) {
    return lines
        .mapToPair(Examples::parseHit)
        .groupByKey()
        .flatMap(user -> visits(user._1(), toArray(user._2())).iterator());
  }

  private static Tuple2<String, Long> parseHit(String line) {
    String[] fields = line.split(" ", 3);
    return new Tuple2<>(fields[1], Instant.parse(fields[0]).getEpochSecond());
  }

  private static List<String> visits(String user, long[] times) {
    Arrays.sort(times);
    List<String> visits = new ArrayList<>();
    for (int first = 0, next = 1; next <= times.length; next++) {
      if (next == times.length || times[next] - times[next - 1] > PAUSE_SECONDS) {
        long seconds = times[next - 1] - times[first];
        visits.add(user + "\t" + Instant.ofEpochSecond(times[first]) + "\t" + seconds + "\t" + (next - first));
        first = next;
      }
    }
    return visits;
  }

  private static JavaRDD<String> customsource(JavaRDD<Tuple2<Integer, Integer>> readings) {
    return JavaPairRDD.fromJavaRDD(readings).reduceByKey(Math::max).map(peak -> peak._1() + "\t" + peak._2());
  }

  private static long[] toArray(Iterable<Long> numbers) {
    long[] array = new long[8];
    int count = 0;
    for (long number : numbers) {
      if (count == array.length) {
        array = Arrays.copyOf(array, 2 * count);
      }
      array[count++] = number;
    }
    return Arrays.copyOf(array, count);
  }

  /** Rounds as Go does, which String.format does not. */
  private static String sixPlaces(double number) {
    return new BigDecimal(number).setScale(6, RoundingMode.HALF_EVEN).toPlainString();
  }
}
