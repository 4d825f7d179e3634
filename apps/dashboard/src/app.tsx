import { signOutReason, token } from "./api/token";
import { Frame } from "./frame/frame";
import { isSigningIn, signInTrouble } from "./state/sign-in";
import { viewer } from "./state/viewer";

export function App() {
  if (token.value && viewer.value) return <Frame viewer={viewer.value} />;
  return (
    <main class="doorstep">
      <img src="icon.svg" alt="" width={56} height={56} />
      {isSigningIn.value ? (
        <p role="status">
          {signInTrouble.value ? `${signInTrouble.value.message} Trying again…` : "Signing in…"}
        </p>
      ) : (
        <>
          <h1>Sign in to Reddwarf</h1>
          {signOutReason.value && <p role="status">{signOutReason.value}</p>}
          <p>This command opens the dashboard with the rights of your kubeconfig:</p>
          <pre>reddwarf dashboard</pre>
        </>
      )}
    </main>
  );
}
