import { render } from "preact";
import { App } from "./app";
import { showHiddenCharacters } from "./parts/hidden-characters";
import { signIn } from "./state/sign-in";

showHiddenCharacters();
void signIn();
render(<App />, document.body);
