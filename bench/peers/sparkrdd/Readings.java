import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.Dependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** The source of examples/customsource: files of sensor numbers and values, four bytes each. */
final class Readings extends RDD<Tuple2<Integer, Integer>> {
  private static final long serialVersionUID = 1;
  private static final long SPAN_BYTES = 64 << 20;

  private record Span(int index, String path, long start, long length) implements Partition {}

  private final String folder;

  Readings(SparkContext spark, String folder) {
    super(spark, CollectionConverters.asScala(List.<Dependency<?>>of()).toList(), ClassTag.apply(Tuple2.class));
    this.folder = folder;
  }

  @Override
  public Partition[] getPartitions() {
    List<Span> spans = new ArrayList<>();
    for (File file : new File(folder).listFiles()) {
      for (long start = 0; start < file.length(); start += SPAN_BYTES) {
        spans.add(new Span(spans.size(), file.getPath(), start, Math.min(SPAN_BYTES, file.length() - start)));
      }
    }
    return spans.toArray(Partition[]::new);
  }

  @Override
  public Iterator<Tuple2<Integer, Integer>> compute(Partition partition, TaskContext task) {
    ByteBuffer bytes = map((Span) partition);
    return new AbstractIterator<>() {
      @Override
      public boolean hasNext() {
        return bytes.hasRemaining();
      }

      @Override
      public Tuple2<Integer, Integer> next() {
        return new Tuple2<>(bytes.getInt(), bytes.getInt());
      }
    };
  }

  private static ByteBuffer map(Span span) {
    try (FileChannel file = FileChannel.open(Path.of(span.path()))) {
      return file.map(FileChannel.MapMode.READ_ONLY, span.start(), span.length());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
