// Spends its time in crunch(), under main().
public class Hot {
    static long crunch(long seed) {
        for (int i = 0; i < 100000; i++)
            seed = seed * 6364136223846793005L + (seed >>> 7);
        return seed;
    }

    public static void main(String[] arguments) {
        long seed = 1;
        for (int i = 0; i < 6000; i++)
            seed = crunch(seed);
        System.out.println(seed != 0 ? "done" : "zero");
    }
}
