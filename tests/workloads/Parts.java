/*
 * Parts SECONDS PART...: says that it is ready, waits for its input to end, and then gives the parts
 * turns of CPU time. It prints how much each had. A method named A_from_B is called only by B.
 */
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.zip.Deflater;

public class Parts {
    static final long TURN_NS = 50_000_000;
    static final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    static final byte[] noise = new byte[1 << 15], room = new byte[1 << 16];
    static final Deflater deflater = new Deflater();
    static final LongUnaryOperator[] lambdas = { x -> x * 3, x -> x * 5, x -> x * 7 };
    static volatile long sink;

    /* The frames of these two chains have the same shapes, so that only their methods differ. */
    static long leaf_from_left(long x) { return x * x % 1000003; }
    static long leaf_from_right(long x) { return x * x % 1000033; }
    static long left_from_calls(long x) { return leaf_from_left(x + 1) + 1; }
    static long right_from_calls(long x) { return leaf_from_right(x + 1) + 1; }

    static void calls_from_turn() {
        long x = sink;
        for (int i = 0; i < 50000; i++)
            x = right_from_calls(left_from_calls(x));
        sink = x;
    }

    static void loop_from_turn() {
        long x = sink;
        for (int i = 0; i < 500000; i++)
            x = x * 6364136223846793005L + (x >>> 7);
        sink = x;
    }

    static void lambdas_from_turn() {
        long x = sink;
        for (int i = 0; i < 100000; i++)
            x = lambdas[i % lambdas.length].applyAsLong(x);
        sink = x;
    }

    static void native_from_turn() {
        deflater.reset();
        deflater.setInput(noise);
        deflater.finish();
        sink = deflater.deflate(room) + deflater.getTotalIn();
    }

    static void copy_from_turn() {
        for (int i = 0; i < 20000; i++)
            System.arraycopy(noise, i % 8, room, 0, 1024 + i % 1024);
    }

    static long descend(int depth) {
        if (depth > 0)
            return descend(depth - 1) * 31 + depth;
        for (int i = 0; i < 300000; i++)
            sink += i;
        return sink;
    }

    static void deep_from_turn() {
        for (int i = 0; i < 2; i++)
            sink = descend(1000 + i) % 1000003 + descend(900 - i) % 1000033;
    }

    /* These two come and go with their loaders, so their code and their methods trade places. */
    public static class Odd implements Runnable {
        long x;
        void spin_in_odd() { for (int i = 0; i < 10000; i++) x = (x * 31 + i) % 1000003; }
        public void run() { for (int i = 0; i < 1000; i++) spin_in_odd(); }
    }

    public static class Even implements Runnable {
        long x;
        void spin_in_even() { for (int i = 0; i < 10000; i++) x = (x * 37 + i) % 1000033; }
        public void run() { for (int i = 0; i < 1000; i++) spin_in_even(); }
    }

    static void load_and_run(String name) throws Exception {
        URL[] path = { Parts.class.getProtectionDomain().getCodeSource().getLocation() };
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ((Runnable)loader.loadClass(name).getConstructor().newInstance()).run();
        }
    }

    static void odd_from_turn() throws Exception {
        load_and_run("Parts$Odd");
        System.gc();
        System.gc();
    }

    static void even_from_turn() throws Exception {
        load_and_run("Parts$Even");
        System.gc();
        System.gc();
    }

    static void yielding() {
        for (int i = 0; i < 20; i++) {
            loop_in_virtual_thread();
            Thread.yield();
        }
    }

    static void loop_in_virtual_thread() {
        long x = sink;
        for (int i = 0; i < 500000; i++)
            x = x * 6364136223846793005L + (x >>> 9);
        sink = x;
    }

    /* From Java 21. Its time is its carrier's, so the turn goes by the clock. */
    static void run_virtual_thread() throws Exception {
        Runnable work = Parts::yielding;
        ((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
    }

    static long now_ns(String part) {
        return part.equals("virtual") ? System.nanoTime() : threads.getCurrentThreadCpuTime();
    }

    static long turn(String part) throws Exception {
        long start = now_ns(part);
        while (now_ns(part) < start + TURN_NS) {
            switch (part) {
            case "calls": calls_from_turn(); break;
            case "loop": loop_from_turn(); break;
            case "lambdas": lambdas_from_turn(); break;
            case "native": native_from_turn(); break;
            case "copy": copy_from_turn(); break;
            case "deep": deep_from_turn(); break;
            case "odd": odd_from_turn(); break;
            case "even": even_from_turn(); break;
            case "virtual": run_virtual_thread(); break;
            default: throw new IllegalArgumentException(part);
            }
        }
        return now_ns(part) - start;
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Long> times = new TreeMap<>();
        new Random(1).nextBytes(noise);
        System.out.println("ready");
        System.in.readAllBytes();
        double left_ns = Double.parseDouble(arguments[0]) * 1e9;
        for (int i = 0; left_ns > 0; i++) {
            String part = arguments[1 + i % (arguments.length - 1)];
            long ns = turn(part);
            times.put(part, times.getOrDefault(part, 0L) + ns);
            left_ns -= ns;
        }
        times.remove("virtual");
        for (String part : times.keySet())
            System.out.println(part.concat("_from_turn ").concat(Double.toString(times.get(part) / 1e9)));
    }
}
