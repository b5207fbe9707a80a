// Spends its time in a loop of its own and in the precompiled code of the runtime's library.
class Hot
{
	static void Main()
	{
		long sum = 0;

		for (int i = 0; i < 3000000; i++)
			sum += (i * 0.37).ToString().Length;
		System.Console.WriteLine(sum > 0 ? System.Diagnostics.Process.GetCurrentProcess().Id : 0);
	}
}
