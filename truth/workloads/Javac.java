/*
 * Javac: says that it is ready, waits for its input to end, and compiles java.time from its JDK's own
 * sources. Java Flight Recorder samples it meanwhile, and it prints the methods that JFR found hottest.
 */
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordingFile;

public class Javac {
    static final int NR_BUILDS = 10;

    static String[] unpack() throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-nowarn", "-proc:none", "-d", "classes", "--patch-module", "java.base=java.base"));
        Path zip = Path.of(System.getProperty("java.home"), "lib", "src.zip");
        try (FileSystem sources = FileSystems.newFileSystem(zip, (ClassLoader)null)) {
            for (Path source : Files.walk(sources.getPath("java.base/java/time")).filter(Files::isRegularFile).toArray(Path[]::new)) {
                Path copy = Path.of(source.toString());
                Files.createDirectories(copy.getParent());
                arguments.add(Files.copy(source, copy).toString());
            }
        }
        return arguments.toArray(new String[0]);
    }

    static void print_hottest(Path file) throws Exception {
        Map<String, Integer> counts = new HashMap<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            if (!event.getEventType().getName().equals("jdk.ExecutionSample") || event.getStackTrace() == null)
                continue;
            RecordedMethod method = event.getStackTrace().getFrames().get(0).getMethod();
            counts.merge(method.getType().getName() + "." + method.getName(), 1, Integer::sum);
        }
        counts.forEach((name, count) -> System.out.println("peer " + count + " " + name));
    }

    static void watched_by_peer(String[] arguments) {
        for (int i = 0; i < NR_BUILDS; i++)
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0)
                System.exit(1);
    }

    public static void main(String[] unused) throws Exception {
        String[] arguments = unpack();
        Path file = Path.of("javac.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(2));
            System.out.println("ready");
            System.in.readAllBytes();
            recording.start();
            watched_by_peer(arguments);
            recording.stop();
            recording.dump(file);
        }
        print_hottest(file);
    }
}
