// An element with data-live is replaced by its namesake at that address, until that has none.
const PAUSE = 1000;

async function follow(element) {
  while (element?.dataset.live) {
    try {
      const response = await fetch(element.dataset.live);
      if (!response.ok) return location.assign(response.url);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(element.id);
      if (!fresh) return location.reload();
      if (!fresh.isEqualNode(element)) {
        element.replaceWith(fresh);
        element = fresh;
      }
    } catch {
      // The bot may be restarting.
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
}

document.querySelectorAll("[data-live]").forEach(follow);
