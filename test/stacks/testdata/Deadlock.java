// Two monitors taken in opposite orders.
import java.util.concurrent.CountDownLatch;
public class Deadlock {
  static final Object a = new Object(), b = new Object();
  static final CountDownLatch both = new CountDownLatch(2);
  static void transfer(Object from, Object to) {
    synchronized (from) {
      both.countDown();
      try { both.await(); } catch (InterruptedException e) { return; }
      synchronized (to) { System.out.println("moved"); } // HERE
    }
  }
  public static void main(String[] args) {
    new Thread(() -> transfer(a, b)).start();
    transfer(b, a);
  }
}
