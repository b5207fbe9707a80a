/* A fixed amount of ordinary Java work, with deep calls: Trees.java FILE TIMES. It writes its time to FILE. */
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;

public class Trees {
    static int fill(TreeMap<String, Integer> words, String prefix, int depth) {
        words.merge(prefix.substring(prefix.length() / 2), depth, Integer::sum);
        if (depth == 0)
            return 1;
        return fill(words, prefix + "a", depth - 1) + (depth % 4 == 0 ? fill(words, prefix + depth, depth - 1) : 0);
    }

    public static void main(String[] arguments) throws Exception {
        long start = System.nanoTime();
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++)
            fill(new TreeMap<>(), "", 40);
        Files.writeString(Path.of(arguments[0]), Double.toString((System.nanoTime() - start) / 1e9));
    }
}
