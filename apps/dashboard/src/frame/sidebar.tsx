import { Icon, IconButton } from "../parts/icon";
import { linkToPage, page } from "../state/route";
import { signOut } from "../state/sign-in";
import { theme, toggleTheme } from "../state/theme";
import type { Viewer } from "../state/viewer";
import { VIEWS } from "../views/views";

const COMMON_KINDS = {
  pods: "Pods",
  services: "Services",
  configmaps: "ConfigMaps",
  secrets: "Secrets",
  persistentvolumeclaims: "Volume claims",
  events: "Events",
};

const propsOfLink = (target: string) => ({
  href: linkToPage(target),
  "aria-current": page.value === target ? ("page" as const) : undefined,
});

export function Sidebar({ viewer }: { viewer: Viewer }) {
  const otherTheme = theme.value === "dark" ? "light" : "dark";
  return (
    <nav class="sidebar" aria-label="Views">
      <div class="logo">
        <img src="icon.svg" alt="" width={26} height={26} />
        <span>Reddwarf</span>
      </div>
      {VIEWS.map(({ name, title }) => (
        <a key={name} {...propsOfLink(name)} title={title}>
          <Icon name={name} />
          <span>{title}</span>
        </a>
      ))}
      {Object.entries(COMMON_KINDS).map(([resource, title]) => (
        <a key={resource} class="minor" {...propsOfLink(`kinds/${resource}`)}>
          {title}
        </a>
      ))}
      <div class="account">
        <span title={`Signed in as ${viewer.name}`}>
          {viewer.name.replace(/^system:serviceaccount:/, "")}
        </span>
        <IconButton icon={otherTheme} label={`Use the ${otherTheme} theme`} onClick={toggleTheme} />
        <IconButton icon="leave" label="Sign out" onClick={() => void signOut()} />
      </div>
    </nav>
  );
}
